/*
 * Threads with known shares of running and sleeping. With the argument "crowded" they share one
 * CPU with a rival. The output is JSON: the seconds that each thread lived and ran.
 */
#define _GNU_SOURCE
#include "../spin.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

KEEP static void compute(int ms)
{
    SPIN_MS(ms);
}

KEEP static void long_nap(void)
{
    usleep(75000);
}

KEEP static void short_nap(void)
{
    usleep(25000);
}

KEEP static void doze(void)
{
    usleep(1000);
}

static void *live(void *name)
{
    double start = clock_ms(CLOCK_MONOTONIC);
    pthread_setname_np(pthread_self(), name);
    if (strcmp(name, "napper") == 0) {
        /* In rounds, so that one hold-up of the recorder cannot hide a nap altogether. */
        for (int round = 0; round < 4; round++) {
            long_nap();
            compute(25);
            short_nap();
        }
    } else if (strcmp(name, "fidget") == 0) {
        for (int i = 0; i < 200; i++) {
            doze();
            compute(0);
        }
    } else {
        compute(200);
    }
    printf("\"%s\": {\"life\": %f, \"run\": %f},\n", (char *)name,
           (clock_ms(CLOCK_MONOTONIC) - start) / 1e3, thread_cpu_ms() / 1e3);
    return NULL;
}

int main(int argc, char **argv)
{
    static char names[][8] = {"napper", "fidget", "spinner", "rival"};
    pthread_t threads[4];
    int is_crowded = argc > 1 && strcmp(argv[1], "crowded") == 0;
    if (is_crowded) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(sched_getcpu(), &one);
        sched_setaffinity(0, sizeof one, &one);
    }
    puts("{");
    for (int i = 0; i < 3 + is_crowded; i++)
        pthread_create(&threads[i], NULL, live, names[i]);
    for (int i = 0; i < 3 + is_crowded; i++)
        pthread_join(threads[i], NULL);
    puts("\"end\": {}}");
}
