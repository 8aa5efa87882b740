/* The loader's callbacks. It calls them one at a time. */
#include "record/exact/agent/agent.h"

#include <sys/stat.h>

#define AGENT_NAME "calrec-agent"
#define EXPORTED [[gnu::visibility("default")]]

enum {
    RSEQ_CPU_ID_START = 0, /* its offset in struct rseq */
    /* Without rseq: the TLS pointer leads to a word that differs from thread to thread. */
#ifdef __x86_64__
    THREAD_WORD_SHIFT = 12, /* the pointer itself */
#else
    THREAD_WORD_SHIFT = 5, /* a block from malloc */
#endif
};

/* The loader has these from glibc 2.35 on. */
[[gnu::weak]] EXPORTED extern const ptrdiff_t __rseq_offset;
[[gnu::weak]] EXPORTED extern const unsigned __rseq_size;

/* Any loader has this, but the one that the agent is linked with is empty. */
#pragma weak _r_debug

struct agent agent;

[[gnu::constructor]] static void note_start([[maybe_unused]] int count, char **arguments,
                                            char **environment)
{
    agent.arguments = arguments;
    agent.environment = environment;
}

static void report_failure(uint32_t module, const char *path, enum agent_failure failure)
{
    struct agent_request request = {.kind = REQUEST_FAILED, module, failure};
    struct agent_reply reply;
    agent_ask(&request, path, -1, &reply, nullptr);
}

static bool join()
{
    struct agent_reply reply;
    struct stat status;
    AUTO_DESCRIPTOR int file = -1;
    if (!agent_ask(&(struct agent_request){.kind = REQUEST_JOIN}, "", -1, &reply, &file) ||
        SYSTEM(fstat, file, &status) < 0)
        return false;
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the kernel has filled it in */
    agent.shared = map_memory(0, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file);
    if (!agent.shared || (agent.shared->counting == COUNTING_ARCS && !arcs_init())) {
        report_failure(0, agent.exec_path, FAILURE_NO_ROOM);
        return false;
    }
    SYSTEM(madvise, agent.shared, status.st_size, MADV_DONTDUMP);
    return true;
}

/*
 * The loader knows the agent by a descriptor's path. A debugger would open that, find one of its
 * own pipes or the program's, and hang. It sees the agent only from version 2 of this list on.
 */
static void rename_self()
{
    struct link_space {
        struct r_debug is;
        const struct link_space *next;
    } const *space = (const void *)&_r_debug;
    __asm__("" : "+r"(space)); /* the object is larger than its declaration */
    for (; space && space->is.r_version >= 2; space = space->next)
        for (struct link_map *map = space->is.r_map; map; map = map->l_next)
            if (map->l_ld == _DYNAMIC && strlen(map->l_name) >= strlen(AGENT_NAME))
                text_put(map->l_name, AGENT_NAME);
}

EXPORTED unsigned la_version(unsigned version)
{
    rename_self();
    if (!environment_take_variables() || !join())
        return 0;
    bool knows_cpu = &__rseq_size && __rseq_size;
    agent.may_restore = agent.shared->counting == COUNTING_FIRST_CALLS;
    agent.links = (struct stub_links){
        .counters = (uint64_t)agent.shared->counters,
        .arc_cache = (uint64_t)agent.arc_cache,
        .slow_path = (uint64_t)slow_path_entry,
        .may_restore = (uint64_t)&agent.may_restore,
        .shard_offset = knows_cpu ? __rseq_offset + RSEQ_CPU_ID_START : 0,
        .shard_shift = knows_cpu ? 0 : THREAD_WORD_SHIFT,
        .shard_bits = agent.shared->shard_bits,
    };
    hooks_link(&agent.links);
    return MIN(version, LAV_CURRENT);
}

static void release(struct agent_module *module)
{
    __atomic_store_n(&module->end, 0, __ATOMIC_RELEASE);
    arcs_forget();
    if (module->stubs)
        SYSTEM(munmap, module->stubs, module->stubs_size);
}

static struct agent_module *add_module(const struct link_map *map, const struct agent_reply *plan)
{
    uint64_t start = map->l_addr + plan->ranges[0].start;
    uint64_t end = map->l_addr + plan->ranges[plan->range_count - 1].end;
    uint32_t at = agent.module_count;
    for (uint32_t i = at; i--;) {
        if (agent.modules[i].start < end && start < agent.modules[i].end)
            release(&agent.modules[i]); /* it has gone unnoticed */
        if (!agent.modules[i].end)
            at = i;
    }
    if (at == AGENT_MAX_MODULES)
        return nullptr;
    struct agent_module *module = &agent.modules[at];
    *module = (struct agent_module){start, .bias = map->l_addr, .number = plan->module};
    __atomic_store_n(&module->end, end, __ATOMIC_RELEASE);
    agent.module_count = MAX(agent.module_count, at + 1);
    return module;
}

static bool ask_for_plan(const struct link_map *map, const char *path, struct agent_reply *plan)
{
    AUTO_DESCRIPTOR int file = open_to_read(AT_FDCWD, path);
    struct agent_request request = {
        .kind = REQUEST_PLAN, .bias = map->l_addr, .dynamic = (uint64_t)map->l_ld - map->l_addr};
    return agent_ask(&request, *map->l_name ? path : agent.exec_path, file, plan, nullptr) &&
           plan->module;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORTED unsigned la_objopen(struct link_map *map, [[maybe_unused]] Lmid_t space, uintptr_t *cookie)
{
    bool is_program = !*map->l_name;
    const char *path = is_program ? OWN_PROGRAM : map->l_name;
    struct agent_reply plan;
    *cookie = 0;
    if (text_after(path, "linux-vdso.") || !ask_for_plan(map, path, &plan))
        return 0;
    if (!is_program && !agent.has_started)
        environment_make_room_for_tls(plan.static_tls_size);
    if (!plan.range_count)
        return 0;
    struct agent_module *module = add_module(map, &plan);
    enum agent_failure failure = !module           ? FAILURE_TOO_MANY_MODULES
                                 : plan.stubs_size ? patch_module(module, &plan)
                                                   : FAILURE_NONE;
    if (failure)
        report_failure(plan.module, path, failure);
    *cookie = (uintptr_t)module;
    return 0;
}

/* Also called at exit, when the code stays and other threads still run it. */
EXPORTED unsigned la_objclose(uintptr_t *cookie)
{
    struct agent_module *module = (struct agent_module *)*cookie;
    if (module >= agent.modules && module < agent.modules + AGENT_MAX_MODULES)
        module->is_closed = true;
    return 0;
}

static bool is_unloaded(const struct agent_module *module)
{
    return module->is_closed && module->end &&
           SYSTEM(msync, module->start & -agent.page_size, 1, MS_ASYNC) == -ENOMEM;
}

EXPORTED void la_activity([[maybe_unused]] uintptr_t *cookie, unsigned flag)
{
    if (flag != LA_ACT_CONSISTENT)
        return;
    agent.has_started = true;
    for (uint32_t i = 0; i < agent.module_count; i++)
        if (is_unloaded(&agent.modules[i]))
            release(&agent.modules[i]);
}

uint64_t *agent_slow_path(uint64_t first, uint64_t second)
{
    if (agent.arc_cache)
        return arcs_counter(first, (uint32_t)second);
    patch_restore(first, second);
    return nullptr;
}
