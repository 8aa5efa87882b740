/* Changes the process's own copy of a module's code: wholly, or not at all. */
#include "record/exact/agent/agent.h"

enum {
    CODE = PROT_READ | PROT_EXEC,
    SEARCH_STEP = 1 << 20, /* also the lowest address: null pointers must go on faulting */
};

struct window {
    uint64_t start, end;
};

static void *reserve_in(struct window window, uint64_t hint, size_t size)
{
    void *memory = map_memory(hint, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (!memory || ((uint64_t)memory >= window.start && (uint64_t)memory + size <= window.end))
        return memory;
    SYSTEM(munmap, memory, size);
    return nullptr;
}

/* Below the module if possible; else as far above as can be, since the heap may grow there. */
static void *reserve_near(const struct agent_module *module, uint64_t reach, size_t size)
{
    struct window window = {MAX(module->end, reach + SEARCH_STEP) - reach, module->start + reach};
    void *memory = reserve_in(window, 0, size);
    const struct window parts[] = {{window.start, module->start}, {module->end, window.end}};
    for (size_t i = 0; i < LENGTH_OF(parts); i++)
        for (uint64_t end = parts[i].end; !memory && end >= parts[i].start + size;
             end -= SEARCH_STEP)
            memory = reserve_in(window, (end - size) & -agent.page_size, size);
    return memory;
}

static bool protect(uint64_t start, uint64_t end, int protection)
{
    start &= -agent.page_size;
    return SYSTEM(mprotect, start, end - start, protection) == 0;
}

/* Code stays executable throughout: a policy that forbids writing it may forbid the way back. */
static bool protect_module(const struct agent_module *module, const struct agent_reply *plan,
                           int protection)
{
    for (uint32_t i = 0; i < plan->range_count; i++)
        if (!protect(module->bias + plan->ranges[i].start, module->bias + plan->ranges[i].end,
                     protection))
            return false;
    return true;
}

static enum agent_failure apply(const struct agent_module *module, const struct agent_reply *plan)
{
    const struct code_patch *patches = (void *)((char *)module->stubs + plan->patches_at);
    const struct code_patch *end = patches + plan->patch_count;
    for (const struct code_patch *patch = patches; patch < end; patch++)
        if (memcmp((void *)(module->bias + patch->address), patch->before, patch->size) != 0)
            return FAILURE_CHANGED;
    bool is_writable = protect_module(module, plan, CODE | PROT_WRITE);
    for (const struct code_patch *patch = patches; is_writable && patch < end; patch++) {
        char *code = memcpy((void *)(module->bias + patch->address), patch->after, patch->size);
        __builtin___clear_cache(code, code + patch->size);
    }
    protect_module(module, plan, CODE);
    return is_writable ? FAILURE_NONE : FAILURE_PROTECTED;
}

static enum agent_failure load_stubs(struct agent_module *module)
{
    struct agent_request request = {
        .kind = REQUEST_STUBS,
        .module = module->number,
        .bias = module->bias,
        .stubs = (uint64_t)module->stubs,
        .links = agent.links,
    };
    struct agent_reply reply;
    AUTO_DESCRIPTOR int file = -1;
    if (!agent_ask(&request, "", -1, &reply, &file) || file < 0)
        return FAILURE_NO_ROOM;
    if (!map_memory(request.stubs, module->stubs_size, CODE, MAP_PRIVATE | MAP_FIXED, file))
        return FAILURE_PROTECTED;
    module->moved = (void *)((char *)module->stubs + reply.moved_at);
    module->moved_count = reply.moved_count;
    return apply(module, &reply);
}

enum agent_failure patch_module(struct agent_module *module, const struct agent_reply *plan)
{
    module->stubs_size = plan->stubs_size;
    module->stubs = reserve_near(module, plan->reach, plan->stubs_size);
    return module->stubs ? load_stubs(module) : FAILURE_NO_ROOM;
}

/* In one store. The bytes lie in one cache line, and so does the word that is chosen. */
static void store_code(uint64_t address, uint64_t bytes, unsigned size)
{
    uint64_t at = address & -sizeof(uint64_t);
    if (at + sizeof(uint64_t) < address + size)
        at = address;
    unsigned shift = 8 * (address - at);
    uint64_t mask = ((UINT64_C(1) << 8 * size) - 1) << shift;
    volatile uint64_t *word = (volatile uint64_t *)at;
    *word = (*word & ~mask) | (bytes << shift & mask);
    __builtin___clear_cache((char *)address, (char *)address + size);
}

/* If another thread, or the code that a signal interrupted, is at it, the next call tries again. */
void patch_restore(uint64_t address, uint64_t bytes)
{
    unsigned size = bytes >> RESTORE_SIZE_SHIFT;
    if (__atomic_test_and_set(&agent.is_restoring, __ATOMIC_ACQUIRE))
        return;
    if (protect(address, address + size, CODE | PROT_WRITE)) {
        store_code(address, bytes, size);
        protect(address, address + size, CODE);
    } else {
        agent.may_restore = false;
    }
    __atomic_clear(&agent.is_restoring, __ATOMIC_RELEASE);
}
