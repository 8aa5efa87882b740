/* A unit's functions, and what was inlined into them. A function is read when it is first hit. */
#pragma once

#include "common/containers/overlay.h"

#include <elfutils/libdw.h>

typedef ARRAY(struct span) span_array;

struct code_limits {
    uint64_t lowest_address; /* linkers move what they discard to address 0 or 1 */
    uint64_t split_base;     /* a split unit's base address, which only its skeleton has */
};

/* Adds the entry's ranges of code, with this value. */
void scope_ranges(Dwarf_Die *entry, const struct code_limits *limits, uint32_t value,
                  span_array *spans);
/* Sorts them for spans_find. Where several claim the same code, the first added keeps it. */
void scope_ranges_sort(span_array *spans);

struct scope {
    Dwarf_Die entry;
    uint32_t outer; /* 1 + the position of the scope that it was inlined into; 0 for a function */
    uint32_t name;  /* the caller's to use; 0 at first */
    bool was_read;  /* of a function */
};

/* Ready once `unit` and `limits` are set. */
struct scopes {
    Dwarf_Die unit;
    struct code_limits limits;
    ARRAY(struct scope) all;
    span_array functions; /* values are positions in `all` */
    struct overlay inlined;
    int searches_made;
    bool is_damaged;
};

void scopes_deinit(struct scopes *scopes);
/* The innermost one at the address, or nullptr. Valid until the next call. */
struct scope *scopes_find(struct scopes *scopes, uint64_t address);
