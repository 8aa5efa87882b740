/* One job at a time on another thread, for work that splits in two. A zeroed one is idle. */
#pragma once

#include "common/error.h"

#include <pthread.h>

struct background {
    struct error *(*job)(void *context);
    void *context;
    struct error *outcome;
    pthread_t thread;
    bool has_thread;
};

/* Where the process may have no more threads, the job is done on return. */
void background_start(struct background *background, struct error *(*job)(void *context),
                      void *context);
/* Gives the job's outcome, or NULL if there was no job. */
MUST_USE struct error *background_wait(struct background *background);
