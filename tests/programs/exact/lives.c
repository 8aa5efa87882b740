/* `lives NAME` calls counted() a known number of times, in one of the ways that programs live. */
#include "tests/programs/spin.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef MANY
#define MANY 500000
#endif

static char *self;
static volatile sig_atomic_t handled;
static jmp_buf escape;

KEEP static long counted(long value)
{
    return value * 3 + 1;
}

KEEP static void repeat(long times)
{
    while (times--)
        counted(times);
}

KEEP static void never_called(void)
{
    puts("never");
}

KEEP static void *thread_main(void *unused)
{
    repeat(MANY);
    return unused;
}

static void threads(void)
{
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, thread_main, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
}

KEEP static void on_alarm(int signal)
{
    for (int i = 0; i < 2000; i++)
        counted(signal);
    handled++;
}

static void signals(void)
{
    long calls = 0;
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (; handled < 500; calls++)
        counted(calls);
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", calls + 2000L * handled);
}

KEEP static void dive(int depth)
{
    counted(depth);
    if (!depth)
        longjmp(escape, 1);
    if (depth > 0)
        dive(depth - 1);
}

static void jumps(void)
{
    for (volatile int i = 0; i < 100; i++)
        if (!setjmp(escape))
            dive(9);
}

static void forks(void)
{
    for (int i = 0; i < 3; i++)
        if (fork() == 0) {
            repeat(100000);
            _exit(0);
        }
    repeat(100000);
    while (wait(NULL) > 0)
        continue;
}

static void seven(void)
{
    repeat(7);
}

static void execs(void)
{
    char *arguments[] = {self, (char[]){"seven"}, NULL}, *nothing[] = {NULL};
    pid_t child;
    printf("%d\n", execve("/no/such/program", arguments, nothing) == -1 && errno == ENOENT);
    posix_spawn(&child, self, NULL, NULL, arguments, nothing);
    if (fork() == 0)
        _exit(fexecve(open(self, O_RDONLY | O_CLOEXEC), arguments, environ));
    while (wait(NULL) > 0)
        continue;
    fflush(stdout);
    closefrom(3);
    execve(self, arguments, nothing);
}

static void raw_exec(void)
{
    syscall(SYS_execve, self, (char *[]){self, (char[]){"seven"}, NULL}, environ);
}

static void crash(void)
{
    repeat(1234);
    raise(SIGSEGV);
}

static void call_plugin(const char *path, int times)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        exit(puts(dlerror()));
    void (*entry)(long (*)(long), int) = dlsym(library, "plugin_entry");
    entry(counted, times);
    dlclose(library);
}

static int count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int lines = 0;
    for (int byte; (byte = getc(maps)) != EOF;)
        lines += byte == '\n';
    fclose(maps);
    return lines;
}

static void plugins(void)
{
    int before = count_mappings();
    for (int i = 0; i < 20; i++) {
        call_plugin("./a.so", 2);
        call_plugin("./b.so", 3);
    }
    printf("%d\n", count_mappings() - before < 10);
}

static void surroundings(void)
{
    char **end = environ;
    for (; *end; end++)
        if (strncmp(*end, "_=", 2) != 0)
            puts(*end);
    for (const Elf64_auxv_t *entry = (const Elf64_auxv_t *)(end + 1); entry->a_type; entry++)
        if (entry->a_type == AT_PAGESZ)
            printf("page %lu\n", entry->a_un.a_val);
    for (int fd = 0; fd < 1024; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("descriptor %d\n", fd);
}

static void sandbox(void)
{
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
    repeat(5);
    syscall(SYS_exit, 0);
}

/* Out of the planner's sight, which leaves code alone that it sees being read. */
KEEP static void *hidden(void *address)
{
    return address;
}

static void rewrites_code(void)
{
    volatile char *code = hidden(never_called);
    uintptr_t first = (uintptr_t)counted < (uintptr_t)code ? (uintptr_t)counted : (uintptr_t)code;
    first &= -(uintptr_t)getpagesize();
    mprotect((void *)first, (uintptr_t)code + 1 - first, PROT_READ | PROT_WRITE | PROT_EXEC);
    repeat(5);
    *code = *code;
}

static void entry_bytes(void)
{
    uint32_t before = *(volatile uint32_t *)hidden(counted);
    repeat(5);
    printf("%d\n", before != *(volatile uint32_t *)hidden(counted));
}

static void outlives_parent(void)
{
    pid_t parent = getppid();
    repeat(10);
    kill(parent, SIGKILL);
    while (getppid() == parent)
        usleep(1000);
    threads();
    call_plugin("./a.so", 2);
    execlp("echo", "echo", "alive", NULL);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*live)(void);
    } ways[] = {
        {"threads", threads},
        {"signals", signals},
        {"jumps", jumps},
        {"forks", forks},
        {"seven", seven},
        {"execs", execs},
        {"raw_exec", raw_exec},
        {"crash", crash},
        {"plugins", plugins},
        {"surroundings", surroundings},
        {"sandbox", sandbox},
        {"rewrites_code", rewrites_code},
        {"entry_bytes", entry_bytes},
        {"outlives_parent", outlives_parent},
    };
    self = arguments[0];
    for (size_t i = 0; count == 2 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(arguments[1], ways[i].name) == 0)
            ways[i].live();
    return 0;
}
