/*
 * A profile's functions and modules, numbered as frames are asked about. A module is all the builds
 * at one path, and all the copies of one build. A function is a name in a module; namesakes within
 * one build, such as static functions, stay apart. Number 0 of each stands for a missing stack.
 */
#pragma once

#include "analyze/model/profile.h"

struct profile_module {
    const char *name, *path;
    uint32_t trace_module; /* the first one seen */
    bool is_excluded;      /* by --module-include or --module-exclude */
    bool has_other_builds;
};

/* All the code of an excluded module is one function, named as in "[libc.so.6]". */
struct profile_function {
    const char *name;
    uint64_t address; /* 0 if unknown, or if it was seen only inlined */
    uint32_t module;
    uint32_t frame;    /* one that lies in it */
    uint32_t namesake; /* the first function of this name, in any module */
    bool is_unnamed;
    bool is_only_inlined; /* so far */
    bool is_truncation;   /* the root "[truncated]" */
    uint8_t matches;      /* the filter's */
};

/* Results are valid until the next frame is asked about. */
const struct profile_function *profile_function(const struct profile *profile, uint32_t function);
const struct profile_module *profile_module(const struct profile *profile, uint32_t module);
/* One more than the highest number so far. */
size_t profile_function_count(const struct profile *profile);
size_t profile_module_count(const struct profile *profile);

static inline const struct profile_module *profile_function_module(const struct profile *profile,
                                                                   uint32_t function)
{
    return profile_module(profile, profile_function(profile, function)->module);
}

uint32_t profile_module_of(struct profile *profile, uint32_t trace_module);
/* The real function. It reads no DWARF. */
uint32_t profile_frame_function(struct profile *profile, uint32_t frame);
/* Outermost first: the real function, then with `inlines` those inlined; none that is skipped. */
size_t profile_frame_functions(struct profile *profile, uint32_t frame, bool inlines,
                               const uint32_t **functions);
/* The last of those: where a sample in this frame is charged. */
uint32_t profile_leaf_function(struct profile *profile, uint32_t frame, bool inlines);

/* For the model. */
struct function_index *function_index_create();
void function_index_destroy(struct function_index *index);
void function_index_prefetch(const struct profile *profile, uint32_t frame);
/* The enum filter_match flags of a frame's functions together. */
unsigned function_index_matches(struct profile *profile, uint32_t frame);
