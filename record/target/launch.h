/* Starts the program, held until its events are open, in the state that calrec itself was given. */
#pragma once

#include "common/error.h"
#include "common/text/name_array.h"

#include <signal.h>
#include <sys/resource.h>

enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

struct launch {
    char **arguments; /* nullptr if there is no program */
    char *path;       /* found through PATH */
    bool output_to_errors;
    /* "NAME=value", after the rest. The agent of exact counts needs its own to come last. */
    name_array added_environment, last_environment;
    ARRAY(int) passed_fds;

    sigset_t original_mask;
    struct sigaction original_child_action;
    struct rlimit original_files, original_locked;

    pid_t pid;
    int gate;
    bool has_ended;
    int status; /* as a shell gives it */
    int signal; /* that ended it, or 0 */
    struct rusage usage;
};

/* Notes what the program must inherit, and then raises calrec's own limits. Call it first. */
void launch_init(struct launch *launch, char **arguments);
/* A program that is running is left running. */
void launch_deinit(struct launch *launch);

/* On failure, these set `status`. */
[[nodiscard]] struct error *launch_find(struct launch *launch);
[[nodiscard]] struct error *launch_hold(struct launch *launch);
[[nodiscard]] struct error *launch_release(struct launch *launch);

bool launch_is_running(const struct launch *launch);
/* Whether job control has just stopped the program. A plain SIGSTOP of it alone is not that. */
bool launch_was_suspended(const struct launch *launch);
/* Sets `has_ended` if it has. As a container's first process, it also reaps orphans. */
void launch_reap(struct launch *launch);
