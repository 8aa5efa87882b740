#include "record/exact/harvest.h"

#include "common/text/text.h"
#include "format/streams/exact.h"

enum {
    ROWS_BETWEEN_DRAINS = 1024 /* about a millisecond */
};

void harvest_deinit(struct harvest *harvest)
{
    free(harvest->sites.items);
    free(harvest->arcs.items);
    free(harvest->listings.items);
}

static uint64_t frame_of(const struct harvest *harvest, struct exact_module *module,
                         uint64_t address)
{
    return module_frame(&module->is, harvest->spool, ELF_HOST_MACHINE, SYMBOLS_OF_CODE, address);
}

static void write_row(struct harvest *harvest, uint32_t stream, const uint64_t *row)
{
    spool_row(harvest->spool, stream, row);
    if (++harvest->rows % ROWS_BETWEEN_DRAINS == 0)
        drain_rings(harvest->drain);
}

static void list_module(struct harvest *harvest, struct exact_module *module,
                        struct listing *listed)
{
    struct spool *spool = harvest->spool;
    enum agent_failure failure = __atomic_load_n(&module->failure, __ATOMIC_RELAXED);
    if (!module->plan->counting || (listed->is_written && listed->failure == failure))
        return;
    *listed = (struct listing){true, failure};
    uint32_t stream = trace_add_records(&spool->tables, spool->run, TRACE_EXACT_FUNCTIONS);
    ARRAY_EACH (function, &module->plan->survey.functions) {
        if (function->obstacle == OBSTACLE_FRAGMENT)
            continue;
        const char *obstacle =
            function->obstacle ? obstacle_text(function->obstacle) : exact_failure_text(failure);
        write_row(harvest, stream,
                  (uint64_t[]){frame_of(harvest, module, function->start),
                               trace_add_string(&spool->tables, obstacle)});
    }
}

void harvest_list_functions(struct harvest *harvest)
{
    struct exact_module *module;
    for (size_t i = 0; (module = exact_service_module(harvest->service, i + 1)); i++) {
        ARRAY_EXTEND(&harvest->listings, i + 1);
        list_module(harvest, module, &harvest->listings.items[i]);
    }
}

void harvest_list_afresh(struct harvest *harvest)
{
    harvest->listings.count = 0;
}

static uint64_t take_gain(const struct exact_service *service, size_t counter, uint64_t *before)
{
    uint64_t count = 0;
    for (size_t shard = 0; shard < (size_t)1 << service->shard_bits; shard++)
        count += __atomic_load_n(&service->shared->counters[shard][counter], __ATOMIC_RELAXED);
    return count - TAKE_LEAVING(*before, count);
}

/* `row` may hold the caller already. */
static void write_calls(struct harvest *harvest, struct exact_module *module, size_t site,
                        uint64_t *row)
{
    const struct patch_plan *plan = module->plan;
    if (site >= plan->survey.functions.count) {
        const struct tail_call *call = &plan->tail_calls.items[site - plan->survey.functions.count];
        row[EXACT_JUMPED_FROM] = frame_of(harvest, module, call->address);
        site = call->callee;
    }
    row[EXACT_FUNCTION] = frame_of(harvest, module, plan->survey.functions.items[site].start);
    struct spool *spool = harvest->spool;
    write_row(harvest,
              trace_add_records(&spool->tables, spool->run,
                                harvest->writes_calls ? TRACE_EXACT_CALLS : TRACE_EXACT_REACHED),
              row);
}

static void harvest_sites(struct harvest *harvest, struct exact_module *module, bool keeps)
{
    ARRAY_EXTEND(&harvest->sites, module->first_site + module->plan->site_count);
    for (size_t site = 0; site < module->plan->site_count; site++) {
        size_t counter = module->first_site + site;
        uint64_t gain = take_gain(harvest->service, counter, &harvest->sites.items[counter]);
        if (gain && keeps)
            write_calls(harvest, module, site, (uint64_t[]){[EXACT_CALLS] = gain});
    }
}

/*
 * A call of one function that arrives in another has passed through a tail call that no stub saw:
 * one through a pointer or the PLT.
 */
static uint64_t unseen_tail_caller(const struct harvest *harvest, struct exact_module *caller,
                                   uint64_t return_address, const struct function *callee)
{
    const struct survey *survey = &caller->plan->survey;
    struct instruction call;
    if (!survey_decode(survey, return_address - survey->cpu->jump_size, &call) ||
        call.flow != FLOW_CALL || call.size != survey->cpu->jump_size)
        return 0;
    const struct function *called = survey_function(survey, call.target);
    return called && called != callee && called->start == call.target
               ? frame_of(harvest, caller, called->start)
               : 0;
}

typedef ARRAY(struct exact_module *) module_array;

static void write_arc(struct harvest *harvest, const module_array *modules, struct shared_arc arc,
                      uint64_t gain)
{
    size_t below = PARTITION_POINT(modules->count, at, modules->items[at]->first_site <= arc.site);
    if (!below || arc.module - 1 >= modules->count)
        return;
    struct exact_module *module = modules->items[below - 1];
    struct exact_module *caller = modules->items[arc.module - 1];
    size_t site = arc.site - module->first_site;
    if (site >= module->plan->site_count)
        return;
    uint64_t row[] = {[EXACT_RETURNS_TO] = frame_of(harvest, caller, arc.return_address - 1),
                      [EXACT_CALLS] = gain};
    if (site < module->plan->survey.functions.count)
        row[EXACT_JUMPED_FROM] = unseen_tail_caller(harvest, caller, arc.return_address,
                                                    &module->plan->survey.functions.items[site]);
    write_calls(harvest, module, site, row);
}

static void add_new_modules(struct exact_service *service, module_array *modules)
{
    for (struct exact_module *next; (next = exact_service_module(service, modules->count + 1));)
        ARRAY_PUSH(modules, next);
}

/* An arc that has been counted is whole, and its modules are listed. */
static void harvest_arcs(struct harvest *harvest, module_array *modules, bool keeps)
{
    const struct shared_region *shared = harvest->service->shared;
    uint32_t count = __atomic_load_n(&shared->arc_count, __ATOMIC_RELAXED);
    ARRAY_EXTEND(&harvest->arcs, MIN(count, MAX_ARCS));
    for (size_t i = 0; i < harvest->arcs.count; i++) {
        uint64_t gain = take_gain(harvest->service, MAX_SITES + i, &harvest->arcs.items[i]);
        if (!gain || !keeps)
            continue;
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        add_new_modules(harvest->service, modules);
        write_arc(harvest, modules, shared->arcs[i], gain);
    }
    if (count >= MAX_ARCS)
        spool_note(harvest->spool, "exact.arcs",
                   "There were more than %d pairs of call site and callee. Calls along the later "
                   "ones are counted, but without their caller.",
                   MAX_ARCS);
}

void harvest_counts(struct harvest *harvest, bool keeps)
{
    AUTO_ARRAY module_array modules = {};
    harvest_arcs(harvest, &modules, keeps);
    add_new_modules(harvest->service, &modules);
    for (size_t i = 0; i < modules.count; i++)
        harvest_sites(harvest, modules.items[i], keeps);
}

void harvest_gaps(struct harvest *harvest, struct warnings *warnings)
{
    struct exact_service *service = harvest->service;
    const struct string_pool *gaps = &service->gaps.messages;
    pthread_mutex_lock(&service->lock);
    while (harvest->gaps_written + 1 < string_pool_count(gaps)) {
        const char *gap = string_pool_text(gaps, ++harvest->gaps_written);
        AUTO_FREE char *topic = text_format("exact.%u", harvest->gaps_written);
        spool_note(harvest->spool, topic, "Exact counts: %s.", gap);
        warnings_add(warnings, "%s", gap);
    }
    pthread_mutex_unlock(&service->lock);
}
