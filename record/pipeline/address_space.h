/*
 * A process's mappings, by time. The kernel reports no unmapping: a mapping holds until another
 * takes its place, and is then remembered until the samples of its time have been read.
 */
#pragma once

#include "record/pipeline/code/modules.h"

struct mapping {
    uint64_t start, end;
    uint64_t bias;
    uint64_t from_ns, until_ns;
    struct module *module; /* nullptr for anonymous code */
};

struct address_space {
    ARRAY(struct mapping) current; /* sorted and disjoint */
    ARRAY(struct mapping) replaced;
};

/* Takes over the hold on the mapping's module. */
void address_space_add(struct address_space *space, struct mapping mapping);
/* Valid until the space changes. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address,
                                         uint64_t time_ns);
/* As a fork does. */
void address_space_copy(struct address_space *child, const struct address_space *parent);
void address_space_forget(struct address_space *space, uint64_t before_ns);
void address_space_deinit(struct address_space *space);
