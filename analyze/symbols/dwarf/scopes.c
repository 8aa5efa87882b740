#include "analyze/symbols/dwarf/scopes.h"

#include <dwarf.h>

enum {
    MAX_DEPTH = 512 /* of entries within entries */
};

void scope_ranges(Dwarf_Die *entry, const struct code_limits *limits, uint32_t value,
                  span_array *spans)
{
    bool is_list = limits->split_base && dwarf_hasattr(entry, DW_AT_ranges);
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
        uint64_t shift = is_list && !base ? limits->split_base : 0;
        if (start < end && end - start <= UINT32_MAX && start + shift >= limits->lowest_address)
            ARRAY_PUSH(spans, {start + shift, end - start, value});
    }
}

void scope_ranges_sort(span_array *spans)
{
    spans_sort(spans->items, spans->count);
    size_t kept = 0;
    uint64_t reached = 0;
    ARRAY_EACH (span, spans) {
        if (span->start + span->size <= reached)
            continue;
        reached = span->start + span->size;
        spans->items[kept++] = *span;
    }
    spans->count = kept;
}

void scopes_deinit(struct scopes *scopes)
{
    free(scopes->all.items);
    free(scopes->functions.items);
    overlay_deinit(&scopes->inlined);
}

static bool is_found(struct scopes *scopes, int status)
{
    scopes->is_damaged |= status < 0;
    return status == 0;
}

/*
 * Moves to the next sibling, or else gives the zero byte that ends the list. `end_of_children` is
 * that byte of the entry's own list, if known: libdw would parse all the children again, which for
 * rustc's nested namespaces is most of the work.
 */
static bool step_over(struct scopes *scopes, Dwarf_Die *entry, uint8_t *end_of_children,
                      uint8_t **end_of_list)
{
    Dwarf_Die next = {};
    bool is_known = end_of_children && !*end_of_children &&
                    dwarf_die_addr_die(dwarf_cu_getdwarf(entry->cu), end_of_children + 1, &next) &&
                    next.cu == entry->cu;
    bool has_next = is_known ? end_of_children[1] : is_found(scopes, dwarf_siblingof(entry, &next));
    *end_of_list = has_next ? nullptr : next.addr;
    *entry = next;
    return has_next;
}

/* Gives the end of the parent's list of children, or nullptr. */
static uint8_t *find_functions(struct scopes *scopes, Dwarf_Die *parent, bool everywhere, int depth)
{
    Dwarf_Die child;
    uint8_t *end = nullptr;
    for (bool more = is_found(scopes, dwarf_child(parent, &child)); more;) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram &&
            (dwarf_hasattr(&child, DW_AT_low_pc) || dwarf_hasattr(&child, DW_AT_ranges))) {
            scope_ranges(&child, &scopes->limits, scopes->all.count, &scopes->functions);
            ARRAY_PUSH(&scopes->all, {child});
        }
        bool enters = everywhere || tag == DW_TAG_namespace || tag == DW_TAG_module;
        uint8_t *inner_end = enters && depth < MAX_DEPTH
                                 ? find_functions(scopes, &child, everywhere, depth + 1)
                                 : nullptr;
        more = step_over(scopes, &child, inner_end, &end);
    }
    return end;
}

/* Outer scopes come first, so the newest range in the overlay is the innermost. */
static uint8_t *find_inlined(struct scopes *scopes, Dwarf_Die *parent, uint32_t outer, int depth)
{
    AUTO_ARRAY span_array ranges = {};
    Dwarf_Die child;
    uint8_t *end = nullptr;
    for (bool more = is_found(scopes, dwarf_child(parent, &child)); more;) {
        int tag = dwarf_tag(&child);
        uint32_t inner = outer;
        if (tag == DW_TAG_inlined_subroutine) {
            ranges.count = 0;
            scope_ranges(&child, &scopes->limits, scopes->all.count, &ranges);
            ARRAY_EACH (range, &ranges)
                overlay_add(&scopes->inlined, *range);
            ARRAY_PUSH(&scopes->all, {child, outer});
            inner = scopes->all.count;
        }
        bool enters = inner != outer || tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                      tag == DW_TAG_catch_block;
        uint8_t *inner_end =
            enters && depth < MAX_DEPTH ? find_inlined(scopes, &child, inner, depth + 1) : nullptr;
        more = step_over(scopes, &child, inner_end, &end);
    }
    return end;
}

/*
 * Most functions lie at the top or in namespaces. Only a miss pays for a search of all types and
 * function bodies, where GCC puts lambdas and OpenMP regions.
 */
static const struct span *find_function(struct scopes *scopes, uint64_t address)
{
    for (;;) {
        const struct span *function =
            spans_find(scopes->functions.items, scopes->functions.count, address);
        if (function || scopes->searches_made == 2)
            return function;
        find_functions(scopes, &scopes->unit, scopes->searches_made++, 0);
        scope_ranges_sort(&scopes->functions);
    }
}

struct scope *scopes_find(struct scopes *scopes, uint64_t address)
{
    const struct span *function = find_function(scopes, address);
    if (!function)
        return nullptr;
    if (!TAKE_LEAVING(scopes->all.items[function->value].was_read, true)) {
        Dwarf_Die entry = scopes->all.items[function->value].entry;
        find_inlined(scopes, &entry, function->value + 1, 0);
    }
    const struct span *inlined = overlay_find(&scopes->inlined, address);
    return &scopes->all.items[inlined ? inlined->value : function->value];
}
