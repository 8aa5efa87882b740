/*
 * A probe is one kernel event, opened as many times as it takes to cover the target: on each
 * thread, on each CPU, or both.
 */
#pragma once

#include "record/kernel/decode.h"
#include "record/kernel/ring_set.h"

enum probe_role {
    PROBE_COUNTS,  /* has no ring; read it with probe_read */
    PROBE_SAMPLES, /* writes to the sample rings */
    PROBE_TASKS,   /* writes to the task rings, and stays on during a pause */
};

enum {
    PROBE_MAX_EVENTS = 16
};

struct probe {
    const char *name;
    enum probe_role role;
    ARRAY(struct perf_event_attr) attrs; /* the event itself, then the rest of its group */
    size_t leader;                       /* in `attrs` */
    u32_array cpus;                      /* where its PMU is; empty for everywhere */

    /*
     * For PROBE_SAMPLES. Gets each record of the event but those of loss and throttling; for one
     * that is no sample, `sample` holds its trailer. Forks and mappings up to then are known.
     */
    void (*take)(void *context, const struct perf_event_header *record,
                 const struct sample *sample);
    void *context;

    ARRAY(int) fds; /* for each opening, one for each of `attrs` */
    bool is_cpu_wide;
    bool is_dispensable; /* left out where descriptors are short, or it costs too much */
    bool is_left_out;
};

struct probe_count {
    uint64_t value, enabled_ns, running_ns;
};

/* Sums over every opening, with the threads that inherited it. One result for each of `attrs`. */
void probe_read(const struct probe *probe, struct probe_count *counts);
/* An ioctl on each opening of the event itself. */
void probe_ioctl(const struct probe *probe, unsigned long request, void *argument);

/* Where probes open. */
struct probe_place {
    int pid; /* a thread; -1 for every thread of a CPU; or a cgroup's descriptor */
    bool is_cgroup;
    bool waits_for_exec;
};

struct probe_set {
    ARRAY(struct probe *) probes;
    struct map probe_by_id; /* positions in `probes`, from 1 */
    u32_array cpus;         /* that are online: one for each pair of rings */
    u32_array chosen_cpus;  /* to which whole-CPU measuring keeps; empty for all. Not owned */
    struct ring_set rings;
    bool is_on;
};

/* Adds the fields that every event of its role needs. The set owns the probe. */
struct probe *probe_set_add(struct probe_set *set, const char *name, enum probe_role role,
                            const struct perf_event_attr *attr);
/* Joins the group. */
void probe_add_companion(struct probe *probe, const struct perf_event_attr *attr);
/* A thread that has gone is no error. */
[[nodiscard]] struct error *probe_set_open(struct probe_set *set, struct probe *probe,
                                           struct probe_place place);
/* Does not stop the probe from being opened again. */
void probe_close(struct probe *probe);
void probe_set_switch(struct probe_set *set, bool on);
void probe_set_deinit(struct probe_set *set);
