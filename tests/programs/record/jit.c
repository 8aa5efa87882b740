/* Runs copied code under two names at one address. Its argument says how the map is written. */
#include "tests/programs/spin.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

__attribute__((section("copied"), noinline)) void model(long turns)
{
    while (turns--)
        __asm__ volatile("");
}
extern char __start_copied[], __stop_copied[];

static void announce(const char *path, void *code, const char *name)
{
    FILE *map = fopen(path, "a");
    fprintf(map, "%lx %lx %s\n", (unsigned long)code, __stop_copied - __start_copied, name);
    fclose(map);
}

static void run(void *code)
{
    FOR_CPU_MS (100)
        ((void (*)(long))code)(1000000);
}

/* calrec reads the CPUs in order, so it meets the lowest one's samples first. */
static void move_to_cpu(const cpu_set_t *allowed, int cpu, int step)
{
    cpu_set_t one;
    while (!CPU_ISSET(cpu, allowed))
        cpu += step;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
}

static void await_reader(void)
{
    char command[80];
    snprintf(command, sizeof command, "ls -l /proc/%d/fd | grep -q /perf-%d.map", getppid(),
             getpid());
    while (system(command) != 0) /* NOLINT(bugprone-command-processor) */
        usleep(50000);
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, __start_copied, __stop_copied - __start_copied);
    __builtin___clear_cache(code, code + 4096);
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    move_to_cpu(&allowed, CPU_SETSIZE - 1, -1);
    unlink(path);
    puts(path);
    if (strcmp(how, "fifo") == 0 && mkfifo(path, 0666) != 0)
        return 1;
    if (strcmp(how, "link") == 0 && symlink(realpath("secret", NULL), path) != 0)
        return 1;
    if (strcmp(how, "twice") == 0 || strcmp(how, "endless") == 0)
        announce(path, code, "old_code");
    if (strcmp(how, "endless") == 0 && truncate(path, 1L << 40) != 0)
        return 1;
    run(code);
    if (strcmp(how, "twice") == 0) {
        await_reader();
        run(code);
        move_to_cpu(&allowed, 0, 1);
        announce(path, code, "new_code");
        run(code);
        run(code);
    }
    if (strcmp(how, "late") == 0)
        announce(path, code, "late_code");
    return 0;
}
