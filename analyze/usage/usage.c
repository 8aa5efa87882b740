/* What --system-usage and --memory-usage recorded: a report, and a section of the others. */
#include "analyze/reports/view.h"
#include "analyze/usage/memory.h"
#include "analyze/usage/system.h"

struct usage {
    struct system_usage system;
    struct memory_usage memory;
};

static struct error *take_batch(struct analysis *analysis, void *state,
                                const struct trace_batch *batch)
{
    struct usage *usage = state;
    system_usage_take(&usage->system, analysis->profile, batch);
    memory_usage_take(&usage->memory, analysis->profile, batch);
    return nullptr;
}

static void add_tables(const struct analysis *analysis, struct usage *usage,
                       struct document *document)
{
    system_usage_add_tables(&usage->system, analysis, document);
    memory_usage_add_tables(&usage->memory, analysis, document);
}

static struct error *build_section(const struct view *view, void *state)
{
    add_tables(view->analysis, state, view->document);
    return nullptr;
}

static struct error *build_report(struct analysis *analysis, void *state, struct document *document)
{
    size_t first = document->tables.count;
    add_tables(analysis, state, document);
    if (document->tables.count == first)
        return error_new(ERROR_MISSING, "there is no system or memory usage to show; record with "
                                        "`calrec --system-usage --memory-usage`");
    document->main_table = ARRAY_LAST(&document->tables)->key;
    return nullptr;
}

static void deinit(void *state)
{
    struct usage *usage = state;
    system_usage_deinit(&usage->system);
    memory_usage_deinit(&usage->memory);
}

static const struct section usage_section = {
    .place = SECTION_HEAD,
    .order = 50,
    .state_size = sizeof(struct usage),
    .batch = take_batch,
    .build = build_section,
    .deinit = deinit,
};
REGISTER(sections, usage_section);

static const struct report usage_report = {
    .name = "usage",
    .summary = "Run status, I/O, system calls and memory, by process",
    .description = "fprof, cstack and the other profiles start with the same tables.",
    .examples = "  calrec --system-usage --memory-usage -o run.clt ./app\n"
                "  calrep usage run.clt\n",
    .flags = REPORT_RANKED,
    .state_size = sizeof(struct usage),
    .batch = take_batch,
    .build = build_report,
    .deinit = deinit,
};
REGISTER(reports, usage_report);
