/*
 * crowd THREADS MILLISECONDS: idle threads, one of them 3,000 frames deep. It prints when all are.
 */
#include "../spin.h"
#include "asleep.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

KEEP static void descend(int depth)
{
    volatile char frame[64] = {0};
    if (depth)
        descend(depth - 1);
    else
        pause();
    frame[1] = frame[0];
}

KEEP static void *idle(void *depth)
{
    descend(depth ? 3000 : 0);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 512 << 10);
    for (int i = 0; argc > 2 && i < atoi(argv[1]); i++)
        if (pthread_create(&(pthread_t){0}, &small, idle, i ? NULL : argv))
            return 1;
    await_the_others();
    puts("ready");
    fflush(stdout);
    usleep(argc > 2 ? 1000 * atoi(argv[2]) : 0);
    _exit(0);
}
