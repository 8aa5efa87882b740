#include "record/pipeline/address_space.h"

#include "common/containers/sorted.h"

static size_t first_ending_after(const struct address_space *space, uint64_t address)
{
    return PARTITION_POINT(space->current.count, at, space->current.items[at].end <= address);
}

static struct mapping part_of(struct mapping mapping, uint64_t start, uint64_t end)
{
    module_hold(mapping.module);
    mapping.start = start;
    mapping.end = end;
    return mapping;
}

void address_space_add(struct address_space *space, struct mapping mapping)
{
    size_t first = first_ending_after(space, mapping.start), last = first;
    while (last < space->current.count && space->current.items[last].start < mapping.end)
        last++;
    const struct mapping *low = last > first ? &space->current.items[first] : nullptr;
    const struct mapping *high = last > first ? &space->current.items[last - 1] : nullptr;
    bool is_known = low && low->start <= mapping.start && low->end >= mapping.end &&
                    low->module == mapping.module && low->bias == mapping.bias;
    if (is_known || mapping.end <= mapping.start) {
        module_release(mapping.module);
        return;
    }
    mapping.until_ns = UINT64_MAX;
    struct mapping pieces[3];
    size_t count = 0;
    if (low && low->start < mapping.start)
        pieces[count++] = part_of(*low, low->start, mapping.start);
    pieces[count++] = mapping;
    if (high && high->end > mapping.end)
        pieces[count++] = part_of(*high, mapping.end, high->end);

    for (size_t i = first; i < last; i++) {
        ARRAY_PUSH(&space->replaced, space->current.items[i]);
        ARRAY_LAST(&space->replaced).until_ns = mapping.from_ns;
    }
    size_t after = space->current.count - last;
    ARRAY_RESERVE(&space->current, first + count + after);
    memmove(space->current.items + first + count, space->current.items + last,
            after * sizeof mapping);
    memcpy(space->current.items + first, pieces, count * sizeof mapping);
    space->current.count = first + count + after;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address,
                                         uint64_t time_ns)
{
    size_t at = first_ending_after(space, address);
    if (at == space->current.count || space->current.items[at].start > address)
        return nullptr;
    if (space->current.items[at].from_ns <= time_ns)
        return &space->current.items[at];
    for (size_t i = space->replaced.count; i--;) {
        const struct mapping *old = &space->replaced.items[i];
        if (address >= old->start && address < old->end && time_ns >= old->from_ns &&
            time_ns < old->until_ns)
            return old;
    }
    return nullptr;
}

void address_space_copy(struct address_space *child, const struct address_space *parent)
{
    ARRAY_APPEND(&child->current, parent->current.items, parent->current.count);
    ARRAY_EACH (mapping, &child->current) {
        module_hold(mapping->module);
        mapping->from_ns = 0;
    }
}

void address_space_forget(struct address_space *space, uint64_t before_ns)
{
    size_t kept = 0;
    ARRAY_EACH (mapping, &space->replaced) {
        if (mapping->until_ns > before_ns)
            space->replaced.items[kept++] = *mapping;
        else
            module_release(mapping->module);
    }
    space->replaced.count = kept;
}

void address_space_deinit(struct address_space *space)
{
    address_space_forget(space, UINT64_MAX);
    ARRAY_EACH (mapping, &space->current)
        module_release(mapping->module);
    ARRAY_FREE(&space->current);
    ARRAY_FREE(&space->replaced);
}
