/* `hot_call THREADS CALLS` prints the CPU nanoseconds of one call, with all threads in one
 * function. */
#include "tests/programs/spin.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static long calls;

KEEP static long hot(long value)
{
    return (value ^ value >> 7) * 0x9e3779b97f4a7c1 + 1;
}

static void *call_often(void *nanoseconds)
{
    double start = thread_cpu_ms();
    for (long i = 0; i < calls; i++)
        hot(i);
    *(double *)nanoseconds = (thread_cpu_ms() - start) * 1e6 / (double)calls;
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t other;
    double first = 0, second = 0;
    int threads = count == 3 ? atoi(arguments[1]) : 0;
    if (threads < 1 || threads > 2)
        return 2;
    calls = atol(arguments[2]);
    if (threads == 2)
        pthread_create(&other, NULL, call_often, &second);
    call_often(&first);
    if (threads == 2)
        pthread_join(other, NULL);
    printf("%.3f\n", (first + second) / threads);
    return 0;
}
