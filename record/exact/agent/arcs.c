/*
 * The first call along an arc. This runs in any thread or signal handler, and a process may die
 * anywhere, so there are no locks: an entry is filled, then pushed on its chain, and never changes.
 * A race can enter an arc twice, which calrec's sums make good.
 */
#include "record/exact/agent/agent.h"

enum {
    CHAINS_SIZE = ARC_BUCKETS * sizeof(struct cached_arc *)
};

#define PUSH(head, link, value)                                                                    \
    for (*(link) = __atomic_load_n(head, __ATOMIC_RELAXED); !__atomic_compare_exchange_n(          \
             head, link, value, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED);)

bool arcs_init()
{
    agent.arc_cache = map_memory(0, CHAINS_SIZE + MAX_ARCS * sizeof(struct cached_arc),
                                 PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return agent.arc_cache;
}

/* Without a caller, a call goes to its site's own counter. */
static uint64_t *shared_counter(uint32_t module, uint64_t return_address, uint32_t site)
{
    struct shared_region *shared = agent.shared;
    uint32_t *head = &shared->buckets[arc_bucket(return_address, site)];
    for (uint32_t at = __atomic_load_n(head, __ATOMIC_ACQUIRE); at - 1 < MAX_ARCS;) {
        const struct shared_arc *arc = &shared->arcs[at - 1];
        if (arc->return_address == return_address && arc->module == module && arc->site == site)
            return &shared->counters[0][MAX_SITES + at - 1];
        at = arc->next;
    }
    uint32_t position = __atomic_load_n(&shared->arc_count, __ATOMIC_RELAXED);
    if (position < MAX_ARCS)
        position = __atomic_fetch_add(&shared->arc_count, 1, __ATOMIC_RELAXED);
    if (position >= MAX_ARCS)
        return &shared->counters[0][site];
    struct shared_arc *arc = &shared->arcs[position];
    *arc = (struct shared_arc){return_address, module, site};
    PUSH(head, &arc->next, position + 1);
    return &shared->counters[0][MAX_SITES + position];
}

static uint64_t *counter_of(uint64_t return_address, uint32_t site)
{
    for (uint32_t i = 0; i < agent.module_count; i++) {
        const struct agent_module *module = &agent.modules[i];
        if (return_address <= __atomic_load_n(&module->end, __ATOMIC_ACQUIRE) &&
            return_address > module->start)
            return shared_counter(module->number, return_address - module->bias, site);
    }
    return &agent.shared->counters[0][site];
}

uint64_t *arcs_counter(uint64_t return_address, uint32_t site)
{
    uint64_t *counter = counter_of(return_address, site);
    uint64_t position = __atomic_fetch_add(&agent.cached_arcs, 1, __ATOMIC_RELAXED);
    if (position < MAX_ARCS) {
        struct cached_arc *arc = (struct cached_arc *)(agent.arc_cache + ARC_BUCKETS) + position;
        *arc = (struct cached_arc){nullptr, return_address, site, counter};
        PUSH(&agent.arc_cache[arc_bucket(return_address, site)], &arc->next, arc);
    }
    return counter;
}

/* Another module may come to lie where one was. Entries stay: stubs may be walking them. */
void arcs_forget()
{
    if (agent.arc_cache && SYSTEM(madvise, agent.arc_cache, CHAINS_SIZE, MADV_DONTNEED) < 0)
        for (size_t i = 0; i < ARC_BUCKETS; i++) /* the memory is locked */
            __atomic_store_n(&agent.arc_cache[i], nullptr, __ATOMIC_RELAXED);
}
