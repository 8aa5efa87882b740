/* One job at a time on another thread, for work that splits in two. A zeroed one is idle. */
#pragma once

#include "common/base.h"

#include <pthread.h>

struct background {
    void (*job)(void *context);
    void *context;
    pthread_t thread;
    bool has_thread;
};

/* A job that is not worth a thread, or cannot have one, is done on return. */
void background_start(struct background *background, bool is_worth_a_thread,
                      void (*job)(void *context), void *context);
/* Without waiting. Once it says no, another job may be started. */
bool background_is_busy(struct background *background);
void background_wait(struct background *background);
