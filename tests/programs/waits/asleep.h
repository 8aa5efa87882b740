#pragma once

#include <glob.h>
#include <stdio.h>
#include <unistd.h>

static inline int threads_awake(void)
{
    glob_t threads;
    int awake = 0;
    glob("/proc/self/task/*/stat", 0, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        FILE *file = fopen(threads.gl_pathv[i], "r");
        char state;
        awake += fscanf(file, "%*[^)]) %c", &state) != 1 || state != 'S';
        fclose(file);
    }
    globfree(&threads);
    return awake;
}

/* Returns once every other thread sleeps, however long a busy machine takes to start them. */
static inline void await_the_others(void)
{
    do
        usleep(5000);
    while (threads_awake() > 1);
}
