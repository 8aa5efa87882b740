/* A line on standard error, where that is a terminal, once work has lasted half a second. */
#pragma once

#include "common/base.h"

struct progress {
    const char *activity;
    uint64_t total; /* 0 if unknown */
    uint64_t next_ns;
    bool is_shown;
};

struct progress progress_start(const char *activity, uint64_t total);
/* The total is the files' size. */
struct progress progress_of_files(const char *activity, const char *const *paths, size_t count);
void progress_show(struct progress *progress, uint64_t done);
/* Wipes the line. */
void progress_end(struct progress *progress);

/* For work that cannot say how far it is: a thread shows the seconds until it is stopped. */
struct ticker;
/* nullptr where standard error is not a terminal, which ticker_stop accepts. */
struct ticker *ticker_start(const char *activity);
void ticker_stop(struct ticker *ticker);
