/* Programs that the recorder must get right: `scenarios NAME [NUMBER]`. */
#include "record/regions/calrec_regions.h"
#include "tests/programs/spin.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

KEEP void first(long ms)
{
    SPIN_MS(ms);
}
KEEP void second(long ms)
{
    SPIN_MS(ms);
}

static void *run_first(void *ms)
{
    first((long)ms);
    return NULL;
}
static void *run_second(void *ms)
{
    second((long)ms);
    return NULL;
}
static void *rest(void *unused)
{
    pause();
    return unused;
}

static pthread_t start(void *(*work)(void *), long argument)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 * 1024L);
    pthread_t thread;
    if (pthread_create(&thread, &small, work, (void *)argument) != 0)
        abort();
    return thread;
}

static void say_ready(void)
{
    close(open("ready", O_CREAT | O_WRONLY, 0666));
}

static void spin(long ms)
{
    say_ready();
    first(ms);
}
static void spin_second(long ms)
{
    second(ms);
}
static void await_go(void)
{
    say_ready();
    while (access("go", F_OK) != 0)
        usleep(5000);
}
static void spin_late(long ms)
{
    await_go();
    first(ms);
}
static void phases(long ms)
{
    say_ready();
    first(ms);
    second(ms);
}

static void family(long ms)
{
    pthread_t thread = start(run_first, ms);
    if (fork() == 0) {
        first(ms);
        execl("/proc/self/exe", "scenarios", "second", "100", NULL);
    }
    wait(NULL);
    pthread_join(thread, NULL);
}

static void main_exits(long ms)
{
    start(run_first, ms);
    say_ready();
    pthread_exit(NULL);
}

static void *spin_and_exec(void *ms)
{
    first((long)ms);
    execl("./other", "other", "second", "100", NULL);
    abort();
}

static void thread_execs(long ms)
{
    start(spin_and_exec, ms);
    pause();
}

static void idle_threads(long count)
{
    for (long i = 0; i < count; i++)
        start(rest, 0);
    spin(60000);
}

/* Each thread makes the next, so that some are always being born. */
static void *relay(void *ms)
{
    second((long)ms);
    pthread_detach(start(relay, (long)ms));
    return NULL;
}

static void churn(long ms)
{
    start(relay, ms);
    say_ready();
    pause();
}

KEEP void brief(long unused)
{
    for (double until = thread_cpu_ms() + 0.2; thread_cpu_ms() < until;)
        for (long turn = unused; turn < 20000; turn++)
            __asm__ volatile("");
}

static void *run_brief(void *unused)
{
    brief(0);
    return unused;
}

static void short_threads(long count)
{
    for (long i = 0; i < count; i++)
        pthread_join(start(run_brief, 0), NULL);
    first(count / 5);
}

KEEP void *touch_few_pages(void *unused)
{
    const size_t page = sysconf(_SC_PAGESIZE);
    volatile char *pages =
        mmap(NULL, 30 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < 30; i++)
        pages[i * page] = 1;
    munmap((void *)pages, 30 * page);
    return unused;
}

static void faulting_threads(long count)
{
    for (long i = 0; i < count; i++) {
        pthread_join(start(touch_few_pages, 0), NULL);
        usleep(200);
    }
}

static void *load_and_spin(const char *path, long ms)
{
    void *library = dlopen(path, RTLD_NOW), *entry = dlsym(library, "entry");
    ((void (*)(long))entry)(ms);
    dlclose(library);
    return entry;
}

static void reload(long rounds)
{
    for (long i = 0; i < rounds; i++)
        if (load_and_spin("./a.so", 10) != load_and_spin("./b.so", 10))
            puts("moved");
}

/* More mappings than a task ring holds, then one that matters. */
static void flood(long count)
{
    await_go();
    for (long i = 0; i < count; i++)
        dlclose(dlopen("./a.so", RTLD_NOW));
    void *entry = dlsym(dlopen("./b.so", RTLD_NOW), "entry");
    close(open("loaded", O_CREAT | O_WRONLY, 0666));
    ((void (*)(long))entry)(60000);
}

static void undumpable(long ms)
{
    prctl(PR_SET_DUMPABLE, 0);
    load_and_spin("./a.so", ms);
}

static void count_signal(long number)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, (int)number);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    first(50);
    say_ready();
    int count = sigwaitinfo(&wanted, NULL) > 0;
    while (sigtimedwait(&wanted, NULL, &(struct timespec){0, 400000000}) > 0)
        count++;
    printf("got %d\n", count);
    exit(7);
}

static void count_interruptions(long rounds)
{
    int interrupted = 0;
    start(run_first, rounds * 2);
    for (long i = 0; i < rounds; i++)
        interrupted += poll(NULL, 0, 2) != 0;
    printf("%d interrupted\n", interrupted);
}

/* Works a little at a time until its input ends. */
static void trickle(long unused)
{
    puts("started");
    fflush(stdout);
    while (poll(&(struct pollfd){0, POLLIN}, 1, 30) == 0)
        first(unused + 1);
    puts("alive");
}

/* Works until there is a file "stop". Then it loads a library, and leaves the file "done". */
static void serve(long first_ms)
{
    say_ready();
    first(first_ms);
    while (access("stop", F_OK) != 0)
        first(1);
    load_and_spin("./a.so", 1);
    close(open("done", O_CREAT | O_WRONLY, 0666));
}

/* Ends when another process has run for 0.1 s more. */
static void watch(long pid)
{
    clockid_t clock;
    if (clock_getcpuclockid((pid_t)pid, &clock) != 0)
        abort();
    for (double until = clock_ms(clock) + 100; clock_ms(clock) < until;)
        usleep(10000);
}

static void regions(long ms)
{
    first(ms);
    CALIPER_PMU_ENABLE();
    CALIPER_PMU_ENABLE();
    pthread_t thread = start(run_second, ms);
    load_and_spin("./a.so", ms);
    pthread_join(thread, NULL);
    CALIPER_PMU_DISABLE();
    first(ms);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long);
    } scenarios[] = {
        {"spin", spin},
        {"second", spin_second},
        {"late", spin_late},
        {"phases", phases},
        {"family", family},
        {"main-exits", main_exits},
        {"thread-execs", thread_execs},
        {"idle-threads", idle_threads},
        {"churn", churn},
        {"short-threads", short_threads},
        {"faulting-threads", faulting_threads},
        {"reload", reload},
        {"flood", flood},
        {"undumpable", undumpable},
        {"count-signal", count_signal},
        {"count-interruptions", count_interruptions},
        {"regions", regions},
        {"trickle", trickle},
        {"serve", serve},
        {"watch", watch},
    };
    for (size_t i = 0; argc > 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run(strtol(argv[2], NULL, 10));
            return 0;
        }
    }
    return 2;
}
