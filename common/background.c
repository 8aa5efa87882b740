#include "common/background.h"

static void *do_job(void *context)
{
    struct background *background = context;
    background->outcome = background->job(background->context);
    return NULL;
}

void background_start(struct background *background, struct error *(*job)(void *context),
                      void *context)
{
    *background = (struct background){job, context};
    background->has_thread = pthread_create(&background->thread, NULL, do_job, background) == 0;
    if (!background->has_thread)
        do_job(background);
}

struct error *background_wait(struct background *background)
{
    if (TAKE_LEAVING(background->has_thread, false))
        pthread_join(background->thread, NULL);
    return TAKE(background->outcome);
}
