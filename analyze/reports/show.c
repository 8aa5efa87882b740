#include "analyze/command/report.h"
#include "analyze/reports/header.h"

static struct value text_or_blank(const struct profile *profile, uint32_t string)
{
    return text_value(string ? profile_text(profile, string) : nullptr);
}

static void add_files(const struct profile *profile, struct document *document)
{
    struct table *table = document_add_table(document, "files", "Files");
    TABLE_COLUMNS(table, {"state", "State"}, {"version", "Format", COLUMN_INTEGER},
                  {"bytes", "Bytes", COLUMN_INTEGER}, {"unread_bytes", "Unread", COLUMN_INTEGER},
                  {"segments", "Segments", COLUMN_INTEGER}, {"chunks", "Chunks", COLUMN_INTEGER},
                  {"file", "File"});
    ARRAY_EACH (trace, &profile->traces) {
        const struct trace_health *health = &trace->health;
        TABLE_ROW(table,
                  text_value(health->damaged     ? "damaged"
                             : health->cut_short ? "cut short"
                                                 : "whole"),
                  integer_value(health->version), integer_value(health->bytes),
                  integer_value(health->unread_bytes), integer_value(health->segments),
                  integer_value(health->chunks), text_value(trace->path));
    }
}

static void add_runs(const struct profile *profile, struct document *document)
{
    struct table *table = document_add_table(document, "runs", "Runs");
    TABLE_COLUMNS(table, {"run", "Run", COLUMN_INTEGER}, {"start", "Start"},
                  {"real_seconds", "Seconds", COLUMN_SECONDS},
                  {"samples", "Samples", COLUMN_INTEGER}, {"measurements", "Measurements"},
                  {"host", "Host"}, {"program", "Program"});
    for (uint32_t run = 1; run < profile->runs.count; run++) {
        uint64_t ns;
        bool is_timed = profile_total(profile, run, TOTAL_REAL_NS, &ns);
        TABLE_ROW(table, integer_value(run), text_value(header_start_time(profile, run, document)),
                  is_timed ? real_value((double)ns / 1e9) : UNAVAILABLE_VALUE,
                  integer_value(profile->runs.items[run].samples),
                  text_value(profile_fact(profile, run, FACT_MEASUREMENTS)),
                  text_value(profile_fact(profile, run, FACT_HOST)),
                  text_value(profile_fact(profile, run, FACT_PROGRAM)));
    }
    table->data_only = table->rows.count < 2;
}

static void add_facts(const struct profile *profile, struct document *document)
{
    struct table *facts = document_add_table(document, "facts", "Facts");
    struct table *totals = document_add_table(document, "totals", "Totals");
    TABLE_COLUMNS(facts, {"run", "Run", COLUMN_INTEGER}, {"key", "Key"}, {"value", "Value"});
    TABLE_COLUMNS(totals, {"run", "Run", COLUMN_INTEGER}, {"name", "Name"},
                  {"amount", "Amount", COLUMN_INTEGER});
    facts->data_only = totals->data_only = true;
    for (uint32_t run = 1; run < profile->runs.count; run++) {
        ARRAY_EACH (fact, &profile->runs.items[run].facts)
            TABLE_ROW(facts, integer_value(run), text_value(fact->key), text_value(fact->value));
        ARRAY_EACH (total, &profile->runs.items[run].totals)
            TABLE_ROW(totals, integer_value(run), text_value(total->name),
                      integer_value(total->amount));
    }
}

static void add_contents(const struct profile *profile, struct document *document)
{
    const struct trace_tables *tables = &profile->tables;
    struct table *table = document_add_table(document, "contents", "Contents");
    TABLE_COLUMNS(table, {"count", "Count", COLUMN_INTEGER}, {"item", "Item"}, {"event", "Event"});
    TABLE_ROW(table, integer_value(tables->processes.count - 1), text_value("processes"));
    TABLE_ROW(table, integer_value(profile->threads.count - 1), text_value("threads"));
    TABLE_ROW(table, integer_value(tables->symbols.count - 1), text_value("symbols"));
    TABLE_ROW(table, integer_value(tables->frames.count - 1), text_value("addresses"));
    TABLE_ROW(table, integer_value(tables->stacks.count - 1), text_value("stack nodes"));
    AUTO(sums_deinit) struct sums streams = {1};
    for (uint32_t i = 1; i < tables->streams.count; i++)
        sums_add(&streams, map_pair(tables->streams.items[i].name, tables->streams.items[i].event),
                 &profile->stream_rows.items[i]);
    for (size_t i = 0; i < sums_count(&streams); i++) {
        uint32_t name = streams.keys.items[i] >> 32, event = (uint32_t)streams.keys.items[i];
        TABLE_ROW(table, integer_value(*sums_at(&streams, i)),
                  text_value(document_text(document, event ? "samples of %s" : "rows of %s",
                                           profile_text(profile, name))),
                  text_or_blank(profile, event));
    }
}

static void add_modules(const struct profile *profile, struct document *document)
{
    const struct trace_tables *tables = &profile->tables;
    AUTO_FREE uint64_t (*counts)[2] = memory_zeroed(tables->modules.count, sizeof *counts);
    ARRAY_EACH (symbol, &tables->symbols)
        counts[symbol->module][symbol->name == 0]++;
    struct table *table = document_add_table(document, "modules", "Modules");
    TABLE_COLUMNS(table, {"named", "Named\nSymbols", COLUMN_INTEGER},
                  {"unnamed", "Unnamed", COLUMN_INTEGER},
                  {"build_id", "Build-id", .flags = COLUMN_WHOLE}, {"path", "Path"});
    for (uint32_t i = 1; i < tables->modules.count; i++) {
        const struct trace_module *module = &tables->modules.items[i];
        if (module->kind != TRACE_MODULE_TRUNCATED)
            TABLE_ROW(table, integer_value(counts[i][0]), integer_value(counts[i][1]),
                      text_or_blank(profile, module->build_id),
                      text_or_blank(profile, module->path));
    }
    table_sort(table, "path");
}

static struct error *build(struct analysis *analysis, void *, struct document *document)
{
    document->main_table = "modules";
    add_files(analysis->profile, document);
    add_runs(analysis->profile, document);
    add_contents(analysis->profile, document);
    add_modules(analysis->profile, document);
    add_facts(analysis->profile, document);
    return nullptr;
}

static const struct report show_report = {
    .name = "show",
    .summary = "What a trace holds, whether it is whole, and the build-ids it needs",
    .examples = "  calrep show run.clt\n"
                "  calrep show --table facts,totals run.clt\n"
                "  calrep show --format csv archive/*.clt\n",
    .flags = REPORT_OFFLINE,
    .build = build,
};
REGISTER(reports, show_report);
