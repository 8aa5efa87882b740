/*
 * A collector adds something to a live recording: counters, waits, call counts. It lives in one
 * file or folder with REGISTER(collectors, its_collector). Every hook but is_wanted is optional,
 * and all run on the recorder's one thread, where time spent is time not draining rings.
 */
#pragma once

#include "common/error.h"
#include "common/registry.h"

#include <argp.h>

struct session;

struct collector {
    size_t state_size;       /* the state starts zeroed */
    const struct argp *argp; /* its input is the state */

    /* The options and the plan are known. */
    bool (*is_wanted)(const void *state, const struct session *session);
    /* Before anything starts: it may refuse, add probes, and change the launch or the streams. */
    struct error *(*prepare)(void *state, struct session *session);
    /* The probes are open. A launched program exists, held before its exec. */
    struct error *(*start)(void *state, struct session *session);
    /* After each drain. session_wake_at and session_watch ask for more of those. */
    struct error *(*tick)(void *state, struct session *session, uint64_t now_ns);
    /* Measuring was paused or resumed: see session->probes.is_on. */
    void (*switched)(void *state, struct session *session, uint64_t now_ns);
    /*
     * A segment is about to end while measuring goes on. Unlike a checkpoint this may drain, so
     * slow work belongs here. With `ends_file`, what follows goes to another file.
     */
    void (*before_segment_end)(void *state, struct session *session, bool ends_file);
    /* About once a second, and last of all: write what has added up since the call before. */
    void (*checkpoint)(void *state, struct session *session, bool ends_segment);
    /* The target has ended or is about to be left. Probes can still be read. */
    void (*finish)(void *state, struct session *session, uint64_t now_ns);
    /* Also for one that was not wanted, or whose start failed. */
    void (*deinit)(void *state);

    bool needs_no_events; /* it can do without its probes, and without knowing the threads */
};

struct collectors {
    ARRAY(struct collector_instance {
        const struct collector *type;
        void *state;
        bool is_active;
    }) all;
    ARRAY(struct argp_child) parsers; /* ends in a zeroed one */
};

void collectors_init(struct collectors *collectors);
void collectors_deinit(struct collectors *collectors);
void collectors_give_inputs(const struct collectors *collectors, void **child_inputs);

/* Runs the statement that follows for each active collector that has the hook. */
#define COLLECTORS_WITH(hook, each, collectors)                                                    \
    ARRAY_EACH (each, &(collectors)->all)                                                          \
        if (each->is_active && each->type->hook)
