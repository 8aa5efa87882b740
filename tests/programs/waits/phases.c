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

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

KEEP static void compute(int ms)
{
    SPIN_MS(ms);
}

KEEP static void long_nap(void)
{
    usleep(300000);
}

KEEP static void short_nap(void)
{
    usleep(100000);
}

KEEP static void doze(void)
{
    usleep(1000);
}

static void *live(void *name)
{
    double start = now_ms();
    pthread_setname_np(pthread_self(), name);
    if (strcmp(name, "napper") == 0) {
        long_nap();
        compute(100);
        short_nap();
    } else if (strcmp(name, "fidget") == 0) {
        for (int i = 0; i < 200; i++) {
            doze();
            compute(0);
        }
    } else {
        compute(200);
    }
    printf("\"%s\": {\"life\": %f, \"run\": %f},\n", (char *)name, (now_ms() - start) / 1e3,
           thread_cpu_ms() / 1e3);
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
