#include "analyze/usage/system.h"

#include "analyze/usage/cells.h"
#include "format/streams/usage.h"

static void add_syscalls(struct system_usage *usage, const struct profile *profile,
                         const uint64_t *row)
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

void system_usage_take(struct system_usage *usage, struct profile *profile,
                       const struct trace_batch *batch)
{
    const struct trace_tables *tables = &profile->tables;
    bool has_io = trace_batch_is(tables, batch, TRACE_IO_USAGE);
    bool has_calls = trace_batch_is(tables, batch, TRACE_SYSCALLS);
    if (!has_io && !has_calls && !trace_batch_is(tables, batch, TRACE_RUN_STATUS))
        return;
    usage->run_status.width = RUN_STATUS_COLUMN_COUNT;
    usage->io.width = IO_USAGE_FIRST_AMOUNT + IO_USAGE_AMOUNTS;
    for (size_t at = 0; at < batch->rows; at++) {
        uint64_t row[TRACE_MAX_COLUMNS] = {};
        trace_batch_row(batch, at, row);
        if (!usage_keep_process(profile, &row[0]))
            continue;
        if (has_calls)
            add_syscalls(usage, profile, row);
        else
            sums_add(has_io ? &usage->io : &usage->run_status, row[0], row);
    }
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
        usage_name_process(analysis->profile, table, processes->keys.items[i]);
    }
    usage_rank(analysis, table, &analysis->options->process_cutoff);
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
        usage_name_process(analysis->profile, table, processes->keys.items[i]);
    }
    usage_rank(analysis, table, &analysis->options->process_cutoff);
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
    usage_rank(analysis, table, &analysis->options->summary_cutoff);
}

void system_usage_add_tables(struct system_usage *usage, const struct analysis *analysis,
                             struct document *document)
{
    const struct filter_options *filter = &analysis->options->profile.filter;
    size_t first = document->tables.count;
    if (sums_count(&usage->run_status))
        add_run_status(analysis, &usage->run_status, document);
    if (sums_count(&usage->io))
        add_io(analysis, &usage->io, document);
    if (sums_count(&usage->syscalls))
        add_syscall_table(analysis, &usage->syscalls, document);
    for (size_t i = first; (filter->from_ns || filter->to_ns) && i < document->tables.count; i++)
        table_add_note(document->tables.items[i],
                       "[of the whole run: these sums cannot follow --time]");
}

void system_usage_deinit(struct system_usage *usage)
{
    sums_deinit(&usage->run_status);
    sums_deinit(&usage->io);
    sums_deinit(&usage->syscalls);
}
