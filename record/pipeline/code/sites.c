#include "record/pipeline/code/sites.h"

#include "record/names/kernel_names.h"
#include "record/pipeline/code/jit_code.h"

static constexpr uint64_t KERNEL_SALT = 0x5851f42d4c957f2d;

struct site_view sites_view(struct sites *sites, struct thread *thread, uint64_t time_ns)
{
    if (sites->generation != sites->spool->generation) {
        sites->generation = sites->spool->generation;
        sites->all.count = sites->last = 0;
        ARRAY_EXTEND(&sites->all, 1);
        map_deinit(&sites->by_key);
    }
    ARRAY_RESERVE(&sites->all, roundup(sites->all.count, 1024) + 4 * TRACE_MAX_STACK_DEPTH);
    return (struct site_view){sites, thread, time_ns};
}

static bool is_site(const struct sites *sites, uint32_t position, uint64_t salt, uint64_t address)
{
    return sites->all.items[position].salt == salt &&
           sites->all.items[position].site.address == address;
}

static uint32_t position_of(struct sites *sites, uint64_t salt, uint64_t address)
{
    for (uint64_t key = salt + address;; key++) {
        uint32_t *position = map_entry(&sites->by_key, key);
        if (!*position) {
            *position = sites->all.count;
            ARRAY_PUSH(&sites->all, {{.address = address}, salt});
        }
        if (is_site(sites, *position, salt, address))
            return *position;
    }
}

/* With a frame of 0 if it is new. Most sites have one usual caller, which spares the map. */
static inline struct code_site *site_at(struct sites *sites, uint64_t salt, uint64_t address)
{
    uint32_t position = sites->all.items[sites->last].next;
    if (!is_site(sites, position, salt, address)) {
        position = position_of(sites, salt, address);
        sites->all.items[sites->last].next = position;
    }
    struct site_entry *entry = &sites->all.items[position];
    __builtin_prefetch(&sites->all.items[entry->next]);
    sites->last = position;
    return &entry->site;
}

static bool enter_mapping(struct site_view *view, uint64_t address)
{
    struct process *process = view->thread->process;
    struct modules *modules = view->sites->modules;
    const struct mapping *mapping = address_space_find(&process->code, address, view->time_ns);
    if (!mapping)
        return false;
    if (!mapping->module && !process->jit)
        process->jit = jit_code_create(modules, process->serial, process->pid, view->thread->tid,
                                       process->start_ns);
    view->start = mapping->start;
    /* A replaced mapping is kept whole, though part of it may have had a successor by then. */
    view->size = mapping->until_ns == UINT64_MAX ? mapping->end - mapping->start : 0;
    view->bias = mapping->bias;
    view->module = mapping->module;
    view->salt = mapping->module ? mapping->module->salt
                                 : jit_code_salt(process->jit, modules, view->time_ns);
    return true;
}

static bool explain_own_code(struct site_view *view, uint64_t address, uint64_t *stands_for)
{
    struct sites *sites = view->sites;
    *stands_for = 0;
    view->size = 0; /* its sites are not cached */
    return sites->own_code && sites->own_code(sites->own_code_context, view->module->path,
                                              address - view->bias, stands_for);
}

static void describe(struct site_view *view, struct code_site *site)
{
    struct spool *spool = view->sites->spool;
    uint16_t machine = view->sites->modules->machine;
    if (!view->module) {
        site->frame = jit_code_frame(view->thread->process->jit, spool, machine, site->address,
                                     view->time_ns);
        return;
    }
    uint32_t symbol = module_symbol(view->module, spool, machine, SYMBOLS_OF_CODE, site->address);
    site->frame = trace_append_frame(&spool->tables, symbol, site->address);
    site->table = view->module->unwind;
    site->is_unread_file = view->module->kind == TRACE_MODULE_UNREAD;
}

struct code_site *sites_find(void *context, uint64_t address)
{
    struct site_view *view = context;
    if (address - view->start >= view->size) {
        if (!enter_mapping(view, address))
            return nullptr;
        if (view->module && view->module->is_own_code) {
            uint64_t stands_for;
            explain_own_code(view, address, &stands_for);
            if (!stands_for || !enter_mapping(view, stands_for))
                return nullptr;
            address = stands_for;
        }
    }
    struct code_site *site = site_at(view->sites, view->salt, address - view->bias);
    if (!site->frame)
        describe(view, site);
    return site;
}

bool sites_is_overhead(struct site_view *view, uint64_t address)
{
    uint64_t stands_for;
    return view->sites->own_code && enter_mapping(view, address) && view->module &&
           view->module->is_own_code && explain_own_code(view, address, &stands_for);
}

uint32_t sites_user_frame(struct site_view *view, uint64_t address)
{
    const struct code_site *site = sites_find(view, address);
    if (site)
        return site->frame;
    /* The address is left out: it may be any word of the stack. */
    struct trace_tables *tables = &view->sites->spool->tables;
    struct trace_module unknown = {.kind = TRACE_MODULE_ANONYMOUS,
                                   .path = trace_add_string(tables, "[unknown]")};
    struct trace_symbol symbol = {.module = trace_add_module(tables, unknown)};
    return trace_add_frame(tables, trace_add_symbol(tables, symbol), 0);
}

uint32_t sites_kernel_frame(struct site_view *view, uint64_t address)
{
    struct sites *sites = view->sites;
    struct code_site *site = site_at(sites, KERNEL_SALT, address);
    if (site->frame)
        return site->frame;
    if (sites->kernel_frame)
        return site->frame =
                   sites->kernel_frame(sites->kernel_context, &sites->spool->tables, address);
    if (!sites->kernel_names)
        sites->kernel_names = kernel_names_create();
    return site->frame = kernel_names_frame(sites->kernel_names, &sites->spool->tables, address);
}

void sites_read_kernel_names(struct sites *sites)
{
    sites->kernel_names = kernel_names_create();
    kernel_names_read_ahead(sites->kernel_names);
}

size_t sites_memory(const struct sites *sites)
{
    if (sites->generation != sites->spool->generation)
        return 0;
    return sites->all.count * sizeof *sites->all.items +
           sites->by_key.capacity * sizeof(struct map_slot);
}

void sites_deinit(struct sites *sites)
{
    free(sites->all.items);
    map_deinit(&sites->by_key);
    if (sites->kernel_names)
        kernel_names_destroy(sites->kernel_names);
    *sites = (struct sites){};
}
