#include "analyze/usage/memory.h"

#include "analyze/usage/cells.h"
#include "format/streams/usage.h"

void memory_usage_take(struct memory_usage *usage, struct profile *profile,
                       const struct trace_batch *batch)
{
    bool has_nodes = trace_batch_is(&profile->tables, batch, TRACE_MEMORY_NODES);
    if (!has_nodes && !trace_batch_is(&profile->tables, batch, TRACE_MEMORY_USAGE))
        return;
    usage->nodes.width = MEMORY_NODE_COLUMN_COUNT;
    for (size_t at = 0; at < batch->rows; at++) {
        uint64_t row[TRACE_MAX_COLUMNS] = {};
        trace_batch_row(batch, at, row);
        if (has_nodes && !sums_find(&usage->nodes, row[MEMORY_NODE_NUMBER]))
            sums_add(&usage->nodes, row[MEMORY_NODE_NUMBER], row);
        else if (!has_nodes && usage_keep_process(profile, &row[MEMORY_USAGE_THREAD]))
            ARRAY_APPEND(&usage->readings, row, MEMORY_USAGE_COLUMN_COUNT);
    }
}

static void add_nodes(const struct profile *profile, const struct sums *nodes,
                      struct document *document)
{
    struct table *table = document_add_table(document, "memory_nodes", "System Memory, in KiB");
    TABLE_COLUMNS(table, {"node", "Node"}, {"used_kib", "Used", COLUMN_INTEGER},
                  {"free_kib", "Free", COLUMN_INTEGER}, {"total_kib", "Total", COLUMN_INTEGER},
                  {"cpus", "CPUs"});
    for (size_t at = 0; at < sums_count(nodes); at++) {
        const uint64_t *row = sums_at(nodes, at);
        TABLE_ROW(table, amount_value(row[MEMORY_NODE_NUMBER]),
                  amount_value(row[MEMORY_NODE_TOTAL] - row[MEMORY_NODE_FREE]),
                  amount_value(row[MEMORY_NODE_FREE]), amount_value(row[MEMORY_NODE_TOTAL]),
                  text_value(profile_text(profile, row[MEMORY_NODE_CPUS])));
    }
}

static int compare_readings(const void *first, const void *second)
{
    static const int order[] = {MEMORY_USAGE_THREAD, MEMORY_USAGE_TIME, MEMORY_USAGE_MOMENT};
    const uint64_t *a = first, *b = second;
    for (size_t i = 0; i < LENGTH_OF(order); i++)
        if (a[order[i]] != b[order[i]])
            return COMPARE(a[order[i]], b[order[i]]);
    return 0;
}

static void add_reading(const struct profile *profile, struct table *table, const uint64_t *row,
                        const uint64_t *before)
{
    static const char *const moments[MEMORY_MOMENTS] = {"begin", "timed", "end"};
    uint64_t resident = row[MEMORY_USAGE_RESIDENT];
    TABLE_ROW(
        table, seconds_value(row[MEMORY_USAGE_TIME]),
        text_value(moments[MIN(row[MEMORY_USAGE_MOMENT], MEMORY_AT_END)]), amount_value(resident),
        before ? integer_value((int64_t)(resident - before[MEMORY_USAGE_RESIDENT])) : BLANK_VALUE,
        amount_value(row[MEMORY_USAGE_SHARED]), amount_value(row[MEMORY_USAGE_PRIVATE]),
        amount_value(row[MEMORY_USAGE_WEIGHTED]), amount_value(row[MEMORY_USAGE_SWAPPED]))
        ->flags = before ? 0 : ROW_STARTS_GROUP;
    usage_name_process(profile, table, row[MEMORY_USAGE_THREAD]);
    ARRAY_LAST(&table->rows).id = row[MEMORY_USAGE_THREAD];
    ARRAY_LAST(&table->rows).cost = (double)MIN(resident, (uint64_t)INT64_MAX);
}

/* People see the processes that pass --process-cutoff by their peaks. A row's cost is its size. */
static void cut_small_processes(const struct analysis *analysis, struct table *table)
{
    AUTO(sums_deinit) struct sums peaks = {1};
    ARRAY_EACH (row, &table->rows) {
        size_t at = sums_row(&peaks, row->id);
        *sums_at(&peaks, at) = MAX(*sums_at(&peaks, at), (uint64_t)row->cost);
    }
    AUTO(document_deinit) struct document scratch = {};
    struct table *ranked = document_add_table(&scratch, "peaks", "Peaks");
    for (size_t i = 0; i < sums_count(&peaks); i++) {
        struct row *row = table_add_row(ranked, nullptr, 0);
        row->id = i;
        row->cost = (double)*sums_at(&peaks, i);
    }
    usage_rank(analysis, ranked, &analysis->options->process_cutoff);
    ARRAY_EACH (row, &ranked->rows)
        *sums_at(&peaks, row->id) = row->flags & ROW_CUT;
    ARRAY_EACH (row, &table->rows) {
        row->flags |= *sums_find(&peaks, row->id);
        table->cut_rows += !!(row->flags & ROW_CUT);
    }
    table->cut_everywhere = ranked->cut_everywhere;
    table->cut_note = document_text(
        table->document, "%zu smaller processes left out by --process-cutoff", ranked->cut_rows);
}

static void add_memory(const struct analysis *analysis, u64_array *rows, struct document *document)
{
    const struct profile *profile = analysis->profile;
    const struct filter_options *filter = &profile->options.filter;
    qsort(rows->items, rows->count / MEMORY_USAGE_COLUMN_COUNT,
          MEMORY_USAGE_COLUMN_COUNT * sizeof *rows->items, compare_readings);
    struct table *table = document_add_table(document, "memory", "Process Memory, in KiB");
    TABLE_COLUMNS(table, {"time_seconds", "Time", COLUMN_SECONDS}, {"moment", "When"},
                  {"resident_kib", "Resident", COLUMN_INTEGER},
                  {"change_kib", "Change", COLUMN_INTEGER, COLUMN_SIGNED},
                  {"shared_kib", "Shared", COLUMN_INTEGER},
                  {"private_kib", "Private", COLUMN_INTEGER},
                  {"weighted_kib", "Weighted", COLUMN_INTEGER},
                  {"swapped_kib", "Swapped", COLUMN_INTEGER, COLUMN_OPTIONAL}, {"pid", "PID"},
                  {"process", "Process"});
    const uint64_t *before = nullptr;
    for (size_t at = 0; at < rows->count; at += MEMORY_USAGE_COLUMN_COUNT) {
        const uint64_t *row = &rows->items[at];
        uint64_t time_ns = row[MEMORY_USAGE_TIME];
        if (time_ns < filter->from_ns || (filter->to_ns && time_ns > filter->to_ns))
            continue;
        bool goes_on = before && before[MEMORY_USAGE_THREAD] == row[MEMORY_USAGE_THREAD];
        add_reading(profile, table, row, goes_on ? before : nullptr);
        before = row;
    }
    cut_small_processes(analysis, table);
}

void memory_usage_add_tables(struct memory_usage *usage, const struct analysis *analysis,
                             struct document *document)
{
    if (sums_count(&usage->nodes))
        add_nodes(analysis->profile, &usage->nodes, document);
    if (usage->readings.count)
        add_memory(analysis, &usage->readings, document);
}

void memory_usage_deinit(struct memory_usage *usage)
{
    free(usage->readings.items);
    sums_deinit(&usage->nodes);
}
