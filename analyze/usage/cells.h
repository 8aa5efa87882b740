/* What the tables of system usage and of memory usage share. A process is the trace's. */
#pragma once

#include "analyze/command/analysis.h"

/* Makes a row's thread its process. False if the filters leave that thread out. */
static inline bool usage_keep_process(struct profile *profile, uint64_t *thread)
{
    bool is_kept = profile_keeps_thread(profile, *thread);
    *thread = profile->tables.threads.items[*thread].process;
    return is_kept;
}

static inline struct value amount_value(uint64_t amount)
{
    return integer_value((int64_t)MIN(amount, (uint64_t)INT64_MAX));
}

/* The last row gets the process's id and name, in the last two columns. */
static inline void usage_name_process(const struct profile *profile, struct table *table,
                                      uint64_t number)
{
    const struct trace_process *process = &profile->tables.processes.items[number];
    size_t row = table->rows.count - 1, column = table->columns.count - 2;
    table_set(table, row, column, number ? integer_value(process->pid) : BLANK_VALUE);
    table_set(table, row, column + 1,
              text_value(number ? profile_text(profile, process->name) : "[between readings]"));
}

static inline void usage_rank(const struct analysis *analysis, struct table *table,
                              const struct cutoff *cutoff)
{
    table_rank(table,
               (struct ranking){.cutoff = cutoff, .columns = analysis->options->percent_columns});
}
