#include "analyze/command/delivery/progress.h"

#include "common/clock.h"
#include "common/memory.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/stat.h>

#define WIPE_LINE "\r\033[K"

struct progress progress_start(const char *activity, uint64_t total)
{
    return (struct progress){activity, total,
                             isatty(STDERR_FILENO) ? monotonic_ns() + 500 * NS_PER_MS : UINT64_MAX};
}

struct progress progress_of_files(const char *activity, const char *const *paths, size_t count)
{
    uint64_t total = 0;
    struct stat status;
    for (size_t i = 0; i < count; i++)
        total += stat(paths[i], &status) ? 0 : status.st_size;
    return progress_start(activity, total);
}

void progress_show(struct progress *progress, uint64_t done)
{
    if (progress->next_ns == UINT64_MAX || monotonic_ns() < progress->next_ns)
        return;
    progress->next_ns = monotonic_ns() + 100 * NS_PER_MS;
    progress->is_shown = true;
    if (progress->total && done <= progress->total)
        fprintf(stderr, WIPE_LINE "calrep: %s: %.0f%%", progress->activity,
                100.0 * (double)done / (double)progress->total);
    else
        fprintf(stderr, WIPE_LINE "calrep: %s...", progress->activity);
}

void progress_end(struct progress *progress)
{
    if (progress->is_shown)
        fputs(WIPE_LINE, stderr);
    progress->is_shown = false;
}

struct ticker {
    const char *activity;
    pthread_t thread;
    sem_t stop;
};

static void *tick(void *context)
{
    struct ticker *ticker = context;
    struct timespec next;
    clock_gettime(CLOCK_MONOTONIC, &next);
    unsigned seconds = 0;
    for (next.tv_sec++; sem_clockwait(&ticker->stop, CLOCK_MONOTONIC, &next); next.tv_sec++)
        fprintf(stderr, WIPE_LINE "calrep: %s: %u s", ticker->activity, ++seconds);
    if (seconds)
        fputs(WIPE_LINE, stderr);
    return nullptr;
}

struct ticker *ticker_start(const char *activity)
{
    if (!isatty(STDERR_FILENO))
        return nullptr;
    AUTO_FREE struct ticker *ticker = NEW(struct ticker);
    ticker->activity = activity;
    sem_init(&ticker->stop, false, 0);
    return pthread_create(&ticker->thread, nullptr, tick, ticker) ? nullptr : TAKE(ticker);
}

void ticker_stop(struct ticker *ticker)
{
    if (!ticker)
        return;
    sem_post(&ticker->stop);
    pthread_join(ticker->thread, nullptr);
    sem_destroy(&ticker->stop);
    free(ticker);
}
