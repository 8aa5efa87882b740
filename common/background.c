#include "common/background.h"

static void *do_job(void *context)
{
    const struct background *background = context;
    background->job(background->context);
    return nullptr;
}

void background_start(struct background *background, bool is_worth_a_thread,
                      void (*job)(void *context), void *context)
{
    *background = (struct background){job, context};
    background->has_thread =
        is_worth_a_thread && pthread_create(&background->thread, nullptr, do_job, background) == 0;
    if (!background->has_thread)
        job(context);
}

bool background_is_busy(struct background *background)
{
    if (background->has_thread && pthread_tryjoin_np(background->thread, nullptr) == 0)
        background->has_thread = false;
    return background->has_thread;
}

void background_wait(struct background *background)
{
    if (background->has_thread)
        pthread_join(background->thread, nullptr);
    background->has_thread = false;
}
