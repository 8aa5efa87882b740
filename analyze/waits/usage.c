/* What --system-usage and --memory-usage recorded: a report, and a section of the others. */
#include "analyze/waits/waits.h"

#include "format/streams/usage.h"

/* Sums are by process; those of system calls by program and name. */
struct usage {
    struct sums run_status, io, syscalls;
    u64_array memory, nodes; /* rows, end to end, with the profile's process for the thread */
};

static uint32_t process_of(const struct profile *profile, uint64_t trace_thread)
{
    return profile->tables.threads.items[trace_thread].process;
}

static void add_syscalls(struct usage *usage, const struct profile *profile, const uint64_t *row)
{
    uint32_t program = profile->tables.processes.items[row[SYSCALLS_THREAD]].name;
    usage->syscalls.width = SYSCALLS_COLUMN_COUNT;
    size_t at = sums_row(&usage->syscalls, map_pair(program, row[SYSCALLS_NAME]));
    uint64_t *sums = sums_at(&usage->syscalls, at);
    if (row[SYSCALLS_TIMED] &&
        (!sums[SYSCALLS_TIMED] || row[SYSCALLS_SHORTEST] < sums[SYSCALLS_SHORTEST]))
        sums[SYSCALLS_SHORTEST] = row[SYSCALLS_SHORTEST];
    sums[SYSCALLS_LONGEST] = MAX(sums[SYSCALLS_LONGEST], row[SYSCALLS_LONGEST]);
    sums_accumulate(sums + SYSCALLS_CALLS, row + SYSCALLS_CALLS,
                    SYSCALLS_SHORTEST - SYSCALLS_CALLS);
}

static struct error *take_batch(struct analysis *analysis, void *state,
                                const struct trace_batch *batch)
{
    enum {
        RUN_STATUS,
        IO,
        SYSCALLS,
        MEMORY,
        NODES,
        TYPES
    };
    const struct trace_stream_type types[TYPES] = {TRACE_RUN_STATUS, TRACE_IO_USAGE, TRACE_SYSCALLS,
                                                   TRACE_MEMORY_USAGE, TRACE_MEMORY_NODES};
    struct usage *usage = state;
    struct profile *profile = analysis->profile;
    int type = 0;
    while (type < TYPES && !trace_batch_is(&profile->tables, batch, types[type]))
        type++;
    usage->run_status.width = RUN_STATUS_COLUMN_COUNT;
    usage->io.width = IO_USAGE_FIRST_AMOUNT + IO_USAGE_AMOUNTS;
    for (size_t at = 0; type < TYPES && at < batch->rows; at++) {
        uint64_t row[TRACE_MAX_COLUMNS] = {0};
        trace_batch_row(batch, at, row);
        uint64_t *thread = &row[type == MEMORY ? MEMORY_USAGE_THREAD : 0];
        if (type != NODES && !profile_keeps_thread(profile, *thread))
            continue;
        if (type != NODES)
            *thread = process_of(profile, *thread);
        if (type == RUN_STATUS || type == IO)
            sums_add(type == IO ? &usage->io : &usage->run_status, *thread, row);
        else if (type == SYSCALLS)
            add_syscalls(usage, profile, row);
        else if (type == MEMORY)
            ARRAY_APPEND(&usage->memory, row, MEMORY_USAGE_COLUMN_COUNT);
        else
            ARRAY_APPEND(&usage->nodes, row, MEMORY_NODE_COLUMN_COUNT);
    }
    return NULL;
}

static struct value amount_value(uint64_t amount)
{
    return integer_value((int64_t)MIN(amount, (uint64_t)INT64_MAX));
}

/* The last row gets the process's id and name, in the last two columns. */
static void name_process(const struct profile *profile, struct table *table, uint64_t number)
{
    const struct trace_process *process = &profile->tables.processes.items[number];
    size_t row = table->rows.count - 1, column = table->columns.count - 2;
    table_set(table, row, column, number ? integer_value(process->pid) : BLANK_VALUE);
    table_set(table, row, column + 1,
              text_value(number ? profile_text(profile, process->name) : "[between readings]"));
}

static void rank(const struct analysis *analysis, struct table *table, const struct cutoff *cutoff)
{
    table_rank(table,
               (struct ranking){.cutoff = cutoff, .columns = analysis->options->percent_columns});
}

static void add_run_status(const struct analysis *analysis, const struct sums *processes,
                           struct document *document)
{
    struct table *table =
        document_add_table(document, "run_status", "Run Status, in Thread-Seconds");
    TABLE_COLUMNS(table, {"running_seconds", "Running", COLUMN_SECONDS},
                  {"running_percent", "%", COLUMN_PERCENT},
                  {"ready_seconds", "Waiting\nfor CPU", COLUMN_SECONDS},
                  {"ready_percent", "%", COLUMN_PERCENT},
                  {"blocked_seconds", "Blocked", COLUMN_SECONDS},
                  {"blocked_percent", "%", COLUMN_PERCENT}, {"pid", "PID"}, {"process", "Process"});
    for (size_t i = 0; i < sums_count(processes); i++) {
        const uint64_t *ns = sums_at(processes, i);
        uint64_t run = ns[RUN_STATUS_RUNNING], ready = ns[RUN_STATUS_READY];
        uint64_t blocked = ns[RUN_STATUS_BLOCKED], all = run + ready + blocked;
        TABLE_ROW(table, seconds_value(run), percent_value(run, all), seconds_value(ready),
                  percent_value(ready, all), seconds_value(blocked), percent_value(blocked, all))
            ->cost = (double)all;
        name_process(analysis->profile, table, processes->keys.items[i]);
    }
    rank(analysis, table, &analysis->options->process_cutoff);
}

static void add_io(const struct analysis *analysis, const struct sums *processes,
                   struct document *document)
{
    struct table *table = document_add_table(document, "io", "Input and Output");
    TABLE_COLUMNS(table, {"read_bytes", "Bytes\nRead", COLUMN_INTEGER},
                  {"written_bytes", "Bytes\nWritten", COLUMN_INTEGER},
                  {"reads", "Read\nCalls", COLUMN_INTEGER},
                  {"writes", "Write\nCalls", COLUMN_INTEGER},
                  {"storage_read_bytes", "From\nStorage", COLUMN_INTEGER},
                  {"storage_written_bytes", "To\nStorage", COLUMN_INTEGER}, {"pid", "PID"},
                  {"process", "Process"});
    for (size_t i = 0; i < sums_count(processes); i++) {
        const uint64_t *amounts = sums_at(processes, i) + IO_USAGE_FIRST_AMOUNT;
        struct value values[IO_USAGE_AMOUNTS];
        for (size_t at = 0; at < IO_USAGE_AMOUNTS; at++)
            values[at] = amount_value(amounts[at]);
        table_add_row(table, values, IO_USAGE_AMOUNTS)->cost =
            (double)amounts[0] + (double)amounts[1];
        name_process(analysis->profile, table, processes->keys.items[i]);
    }
    rank(analysis, table, &analysis->options->process_cutoff);
}

static void add_syscall_table(const struct analysis *analysis, const struct sums *calls,
                              struct document *document)
{
    const struct profile *profile = analysis->profile;
    uint64_t real_ns = 0;
    profile_total(profile, 0, TOTAL_REAL_NS, &real_ns);
    struct table *table = document_add_table(document, "syscalls", "System Calls");
    TABLE_COLUMNS(table, {"seconds", "Seconds", COLUMN_SECONDS}, {"calls", "Calls", COLUMN_INTEGER},
                  {"errors", "Errors", COLUMN_INTEGER},
                  {"calls_per_second", "Calls a\nSecond", COLUMN_REAL, COLUMN_OPTIONAL},
                  {"min_us", "Min\nus", COLUMN_REAL, COLUMN_OPTIONAL},
                  {"mean_us", "Mean\nus", COLUMN_REAL}, {"max_us", "Max\nus", COLUMN_REAL},
                  {"process", "Process"}, {"call", "Call"});
    for (size_t i = 0; i < sums_count(calls); i++) {
        const uint64_t *sums = sums_at(calls, i);
        double per_us = sums[SYSCALLS_TIMED] ? NS_PER_US : 0;
        TABLE_ROW(table, seconds_value(sums[SYSCALLS_TOTAL]), amount_value(sums[SYSCALLS_CALLS]),
                  amount_value(sums[SYSCALLS_ERRORS]),
                  real_value((double)sums[SYSCALLS_CALLS] * NS_PER_SECOND / (double)real_ns),
                  real_value((double)sums[SYSCALLS_SHORTEST] / per_us),
                  real_value((double)sums[SYSCALLS_TOTAL] / (double)sums[SYSCALLS_TIMED] / per_us),
                  real_value((double)sums[SYSCALLS_LONGEST] / per_us),
                  text_value(profile_text(profile, calls->keys.items[i] >> 32)),
                  text_value(profile_text(profile, (uint32_t)calls->keys.items[i])))
            ->cost = (double)sums[SYSCALLS_TOTAL];
    }
    rank(analysis, table, &analysis->options->summary_cutoff);
}

static void add_nodes(const struct profile *profile, const u64_array *rows,
                      struct document *document)
{
    struct table *table = document_add_table(document, "memory_nodes", "System Memory, in KiB");
    TABLE_COLUMNS(table, {"node", "Node"}, {"used_kib", "Used", COLUMN_INTEGER},
                  {"free_kib", "Free", COLUMN_INTEGER}, {"total_kib", "Total", COLUMN_INTEGER},
                  {"cpus", "CPUs"});
    for (size_t at = 0; at < rows->count; at += MEMORY_NODE_COLUMN_COUNT) {
        const uint64_t *row = &rows->items[at];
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
    name_process(profile, table, row[MEMORY_USAGE_THREAD]);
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
    AUTO(document_deinit) struct document scratch = {0};
    struct table *ranked = document_add_table(&scratch, "peaks", "Peaks");
    for (size_t i = 0; i < sums_count(&peaks); i++) {
        struct row *row = table_add_row(ranked, NULL, 0);
        row->id = i;
        row->cost = (double)*sums_at(&peaks, i);
    }
    rank(analysis, ranked, &analysis->options->process_cutoff);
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
    const uint64_t *before = NULL;
    for (size_t at = 0; at < rows->count; at += MEMORY_USAGE_COLUMN_COUNT) {
        const uint64_t *row = &rows->items[at];
        uint64_t time_ns = row[MEMORY_USAGE_TIME];
        if (time_ns < filter->from_ns || (filter->to_ns && time_ns > filter->to_ns))
            continue;
        bool goes_on = before && before[MEMORY_USAGE_THREAD] == row[MEMORY_USAGE_THREAD];
        add_reading(profile, table, row, goes_on ? before : NULL);
        before = row;
    }
    cut_small_processes(analysis, table);
}

static void add_tables(const struct analysis *analysis, struct usage *usage,
                       struct document *document)
{
    if (sums_count(&usage->run_status))
        add_run_status(analysis, &usage->run_status, document);
    if (sums_count(&usage->io))
        add_io(analysis, &usage->io, document);
    if (sums_count(&usage->syscalls))
        add_syscall_table(analysis, &usage->syscalls, document);
    if (usage->nodes.count)
        add_nodes(analysis->profile, &usage->nodes, document);
    if (usage->memory.count)
        add_memory(analysis, &usage->memory, document);
}

static struct error *build_section(const struct view *view, void *state)
{
    add_tables(view->analysis, state, view->document);
    return NULL;
}

static struct error *build_report(struct analysis *analysis, void *state, struct document *document)
{
    size_t first = document->tables.count;
    add_tables(analysis, state, document);
    if (document->tables.count == first)
        return error_new(ERROR_MISSING, "there is no system or memory usage to show; record with "
                                        "`calrec --system-usage --memory-usage`");
    document->main_table = ARRAY_LAST(&document->tables)->key;
    return NULL;
}

static void deinit(void *state)
{
    struct usage *usage = state;
    sums_deinit(&usage->run_status);
    sums_deinit(&usage->io);
    sums_deinit(&usage->syscalls);
    free(usage->memory.items);
    free(usage->nodes.items);
}

static const struct section usage_section = {SECTION_HEAD,
                                             .order = 50,
                                             .state_size = sizeof(struct usage),
                                             .batch = take_batch,
                                             .build = build_section,
                                             .deinit = deinit};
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
