/* One live recording, from the plan to the finished trace. */
#pragma once

#include "record/kernel/drain.h"
#include "record/options.h"
#include "record/target/launch.h"
#include "record/target/signals.h"

#include <poll.h>

/* One of plan.sampled. */
struct sampled_event {
    struct sample_stream stream;
    struct probe *probe;
    struct recording *recording;
};

struct session {
    struct record_options *options;
    struct warnings *warnings;
    struct plan plan;
    struct launch launch;
    struct signals signals;
    struct spool spool;
    struct recording recording;
    struct probe_set probes;
    struct drain drain;
    struct probe *task_probe;
    struct sampled_event *sampled;
    uint32_t snapshot_bytes;

    u32_array roots;     /* the processes launched or attached to */
    ARRAY(int) root_fds; /* of those attached to: readable once they have ended */
    int cgroup_fd;

    ARRAY(struct pollfd) watched;
    uint64_t wake_ns, quiet_tasks_until_ns, gaps_likely_ns;
    uint64_t resume_ns, stop_ns; /* UINT64_MAX for never */
    uint64_t ended_ns;
    unsigned privileged_execs;
    bool has_begun, has_resumed;
    ARRAY(char *) dumps; /* files that the flight recorder has written; the caller takes them */
    const char *ending;  /* why it must stop, once it must */
};

void session_init(struct session *session, struct record_options *options,
                  struct warnings *warnings);
void session_deinit(struct session *session);

/* Up to the moment that the target runs under measurement. */
[[nodiscard]] struct error *session_begin(struct session *session);
/* Waits for something to do, and does it. Call it until `ending` is set. */
[[nodiscard]] struct error *session_step(struct session *session);
/* Lets go of the target and completes the trace. */
[[nodiscard]] struct error *session_end(struct session *session);
/* After an early end, goes on as the program's wrapper until the program ends. */
void session_await_program(struct session *session);

/* For collectors. A wake-up time holds for one wait; ask again in each tick. */
void session_wake_at(struct session *session, uint64_t time_ns);
void session_watch(struct session *session, int fd);
void session_switch(struct session *session, bool on);
/* A probe that the session opens on the target. Add it in `prepare`. */
struct probe *session_add_probe(struct session *session, const char *name, enum probe_role role,
                                const struct perf_event_attr *attr);
/* Makes samples carry the registers, the snapshot and the chain that a stack is made from. */
void session_ask_for_stacks(const struct session *session, struct perf_event_attr *attr);

#define ENDING_DETACHED "detached"
