#include "analyze/command/progress.h"

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define WIPE_LINE "\r\033[K"

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

struct progress progress_start(const char *activity, uint64_t total)
{
    return (struct progress){activity, total,
                             isatty(STDERR_FILENO) ? now_ns() + 500 * NS_PER_MS : UINT64_MAX};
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
    if (progress->next_ns == UINT64_MAX || now_ns() < progress->next_ns)
        return;
    progress->next_ns = now_ns() + 100 * NS_PER_MS;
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
