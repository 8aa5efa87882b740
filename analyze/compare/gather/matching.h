/*
 * Functions, modules, threads and call paths that are the same in every build, by name alone.
 * Number 0 of each stands for none, and node 0 is the root.
 */
#pragma once

#include "analyze/compare/gather/runs.h"

struct matched_function {
    const char *name;
    uint32_t module;       /* where it was last seen */
    uint32_t named_caller; /* itself, unless it is a pool of unnamed functions */
    uint32_t first_run;
};

/* A node comes after its parent. A function that calls itself directly has one node. */
struct matched_node {
    uint32_t parent, function;
    uint32_t first_child, next_sibling; /* 0 for none */
};

struct matching {
    struct profile *profile;
    ARRAY(struct matched_function) functions;
    ARRAY(struct matched_node) nodes;
    text_array modules, threads; /* the names last seen */

    struct string_pool texts;
    uint32_t run;          /* goes up by 1 for each run, before its names are asked about */
    u32_array programs;    /* texts: those of the run before */
    u32_array module_keys; /* texts, by module */
    u32_array pending;     /* stacks, during node_of */
    /* From the profile's numbers, once they are met. A stack's node is kept + 1. */
    u32_array function_of, module_of, thread_of, node_of;
    struct map module_by_name, thread_by_name, by_name, by_module_and_name;
    struct map pools;          /* of unnamed functions, by caller and module */
    struct map older_children; /* by parent and function: all but the first_child */
    struct map renamed;        /* from a program's name to its first one */
    struct map only_build;     /* from a module's key to the trace module of its one build */
    struct map known_programs;
};

void matching_init(struct matching *matching, struct profile *profile);
void matching_deinit(struct matching *matching);
/* For each run in turn: a program that takes the place of another is the same one, renamed. */
void matching_follow_programs(struct matching *matching, const struct compared_run *run);
/*
 * Addresses hold only within a build, so unnamed functions are pooled under their nearest named
 * caller. After this call, which needs every trace read, those of a module with one build are not.
 */
void matching_settle_builds(struct matching *matching);

/* Once for each run, in turn: gives its cells the matching's numbers. */
void matching_renumber(struct matching *matching, struct compared_run *run);

/* For names that come without a frame, as in a report's table. */
uint32_t matching_module_named(struct matching *matching, const char *name);

uint32_t matching_function_named(struct matching *matching, const char *module_name,
                                 const char *name);

static inline const struct matched_function *matching_function_at(const struct matching *matching,
                                                                  uint32_t node)
{
    return &matching->functions.items[matching->nodes.items[node].function];
}
