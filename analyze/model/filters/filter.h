/* The filters' workings, for the model. Reports use profile_keeps and its neighbours. */
#pragma once

#include "analyze/model/profile.h"

enum filter_verdict {
    FILTER_KEEP,
    FILTER_OTHER_THREAD, /* only the thread filter objects */
    FILTER_DROP,
};

enum filter_match {
    FILTER_FOCUSED = 1,
    FILTER_IGNORED = 2,
    FILTER_SKIPPED = 4,
};

/* Gives a filter to destroy, also on failure. */
[[nodiscard]] struct error *filter_create(struct profile *profile, struct filter **created);
void filter_destroy(struct filter *filter);
/* For each name that a thread has had, in order. */
void filter_name_thread(struct filter *filter, uint32_t thread, bool is_renamed);
enum filter_verdict filter_judge(struct filter *filter, uint64_t time_ns, uint32_t thread,
                                 uint32_t stack);
/* Ahead of judging samples with these stacks. */
void filter_prefetch(const struct filter *filter, const uint64_t *stacks, size_t count);
/* The enum filter_match flags of a function's name. */
unsigned filter_match_name(const struct filter *filter, const char *name);
bool filter_excludes_module(const struct filter *filter, const char *path);
