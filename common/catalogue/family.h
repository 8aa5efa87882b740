/*
 * What each kind of CPU core can count and sample, as data. A family holds what differs from its
 * parent, and every line of parents ends at the kernel's generic events. Encodings stand here, so
 * that a measurement works on a CPU which is newer than the installed libpfm4.
 *
 * Each list ends in a zeroed row, and may be nullptr.
 */
#pragma once

#include "common/containers/array.h"

#include <linux/perf_event.h>

struct family_event {
    const char *name; /* the vendor's */
    const char *title;
    uint32_t type; /* PERF_TYPE_* */
    uint64_t config, config1;
    /* Where the kernel has the encoding: "PMU/TERMS/", "/TERMS/" on the core, or a tracepoint. */
    const char *spelled;
    bool must_be_listed; /* in sysfs: else the kernel would accept it and count nothing */
};

/* A metric of metrics.h, or a term of other formulas. An empty formula hides the parent's. */
struct family_formula {
    const char *name;
    const char *formula;
};

/* One way to take a kind of sample. The first that the kernel accepts is used. */
struct family_sampler {
    const char *kind;
    const char *event;
    uint64_t sample_type;
    uint64_t branch_types; /* PERF_SAMPLE_BRANCH_* */
    uint64_t period;       /* 0: the kernel steers it to the frequency */
    uint8_t precision;     /* precise_ip */
    const char *leader;    /* an event that must lead its group */
};

struct family {
    const char *name;
    const char *title;
    const char *models; /* matches the identity of a core (machine.h); nullptr in a mere parent */
    const struct family *parent;
    const struct family_event *events;
    const struct family_formula *formulas;
    const struct family_sampler *samplers;
    const char *libpfm_names; /* of its models, joined by spaces */
};

extern const struct family family_generic;
/* Each ends in nullptr. */
extern const struct family *const intel_families[],
    *const intel_atom_families[], *const amd_families[], *const arm_families[];

/* Both give the generic family where nothing else fits. libpfm4's names serve too. */
const struct family *family_of_core(const char *identity);
const struct family *family_named(const char *name);
/* Every family that real cores belong to, then the generic one; nullptr past the last. */
const struct family *family_at(size_t index);

/* Letter case does not matter, and a colon is as good as a dot. */
bool event_names_equal(const char *a, const char *b);
/* These search the parents too, and give nullptr for what is absent. */
const struct family_event *family_find_event(const struct family *family, const char *name);
const char *family_find_formula(const struct family *family, const char *name);

typedef ARRAY(struct family_sampler) family_sampler_array;
/*
 * The ways to take a kind of sample, best first. A kind without any may be an event's name, which
 * is then the one way. The caller frees the items.
 */
family_sampler_array family_samplers(const struct family *family, const char *kind);
