#include "analyze/reports/header.h"

#include "analyze/model/functions.h"
#include "analyze/table/render.h"
#include "common/text/text.h"

#include <inttypes.h>
#include <time.h>

/* Phrases, to be joined on one line. */
struct line {
    struct document *document;
    const char *text;
};

PRINTF_LIKE(3) static void append(struct line *line, const char *separator, const char *format, ...)
{
    AUTO_FREE char *phrase = TEXT_OF_ARGUMENTS(format);
    line->text = document_text(line->document, "%s%s%s", line->text ? line->text : "",
                               line->text ? separator : "", phrase);
}

static void finish(const struct line *line, const char *label)
{
    if (line->text)
        document_add_heading(line->document, label, "%s", line->text);
}

/* The values that the runs have for a fact, the first few spelled out; nullptr if none has it. */
static const char *values_of(const struct profile *profile, const char *key,
                             struct document *document)
{
    enum {
        SPELLED_OUT = 3
    };
    AUTO(string_pool_deinit) struct string_pool values = {};
    for (uint32_t run = 1; run < profile->runs.count; run++)
        string_pool_add(&values, profile_fact(profile, run, key));
    size_t count = string_pool_count(&values) - 1;
    struct line line = {document};
    for (size_t i = 1; i <= MIN(count, SPELLED_OUT); i++)
        append(&line, " / ", "%s", string_pool_text(&values, i));
    if (count > SPELLED_OUT)
        append(&line, " ", "and %zu more", count - SPELLED_OUT);
    return line.text;
}

/* Puts the fact in the JSON too. */
static void append_fact(struct line *line, const struct profile *profile, const char *key,
                        const char *separator, const char *before, const char *after)
{
    const char *value = values_of(profile, key, line->document);
    if (!value)
        return;
    append(line, separator, "%s%s%s", before, value, after);
    json_object_set_new(document_run(line->document), key, document_json_text(value));
}

const char *header_date(uint64_t time_ns, struct document *document)
{
    time_t seconds = (time_t)(time_ns / NS_PER_SECOND);
    struct tm parts;
    char text[64];
    if (!seconds || !gmtime_r(&seconds, &parts) ||
        !strftime(text, sizeof text, "%F %T UTC", &parts))
        return nullptr;
    return document_text(document, "%s", text);
}

const char *header_start_time(const struct profile *profile, uint32_t run,
                              struct document *document)
{
    const char *fact = profile_fact(profile, run, FACT_START);
    return header_date(fact ? strtoull(fact, nullptr, 10) : 0, document);
}

static void add_origin(const struct profile *profile, struct document *document)
{
    struct line target = {document}, when = {document}, machine = {document};
    append_fact(&target, profile, FACT_PROGRAM, "", "", "");
    append_fact(&target, profile, FACT_ARGUMENTS, " ", "", "");
    append_fact(&target, profile, FACT_SCOPE, " ", "(",
                profile_fact(profile, 0, FACT_ENDING) ? "" : ")");
    append_fact(&target, profile, FACT_ENDING, "; ", "",
                profile_fact(profile, 0, FACT_SCOPE) ? ")" : "");
    finish(&target, "Target");

    const char *start = header_start_time(profile, 0, document);
    if (profile->runs.count > 2)
        append(&when, "", "%zu runs%s", profile->runs.count - 1, start ? ", the first" : "");
    if (start) {
        append(&when, " ", "%s", start);
        json_object_set_new(document_run(document), FACT_START, json_string(start));
    }
    append_fact(&when, profile, FACT_HOST, " ", "on ", "");
    append_fact(&when, profile, FACT_RECORDER, ", ", "by ", "");
    finish(&when, "Recorded");

    append_fact(&machine, profile, FACT_CPU_COUNT, "", "", " x");
    append_fact(&machine, profile, FACT_CPU_MODEL, " ", "", "");
    append_fact(&machine, profile, FACT_ARCHITECTURE, ", ", "", "");
    append_fact(&machine, profile, FACT_KERNEL, ", ", "Linux ", "");
    finish(&machine, "Machine");
}

static void add_labels_and_notes(const struct profile *profile, struct document *document)
{
    json_t *labels = json_object();
    ARRAY_EACH (run, &profile->runs)
        ARRAY_EACH (fact, &run->facts) {
            if (text_starts_with(fact->key, FACT_NOTE_PREFIX))
                document_add_note(document, "%s", fact->value);
            if (!text_starts_with(fact->key, FACT_LABEL_PREFIX))
                continue;
            AUTO_FREE char *key = text_printable(fact->key + strlen(FACT_LABEL_PREFIX));
            if (json_object_get(labels, key))
                continue;
            const char *value =
                profile->runs.count > 2 ? values_of(profile, fact->key, document) : fact->value;
            document_add_heading(document, json_object_size(labels) ? "" : "Labels", "%s=%s", key,
                                 value ? value : "");
            json_object_set_new(labels, key, document_json_text(value ? value : ""));
        }
    json_object_set_new(document_run(document), "labels", labels);
}

static void append_seconds(struct line *line, const struct profile *profile, const char *total,
                           const char *key, const char *words)
{
    uint64_t ns;
    if (!profile_total(profile, 0, total, &ns))
        return;
    json_object_set_new(document_run(line->document), key, json_real((double)ns / 1e9));
    if (words)
        append(line, ", ", "%.3f s %s", (double)ns / 1e9, words);
}

static void append_count(struct line *line, const struct profile *profile, const char *total,
                         const char *words)
{
    uint64_t count;
    if (!profile_total(profile, 0, total, &count))
        return;
    json_object_set_new(document_run(line->document), total, json_integer((json_int_t)count));
    append(line, ", ", "%s %s", GROUPED(count), words);
}

static void add_totals(const struct profile *profile, struct document *document)
{
    struct line time = {document}, faults = {document}, switches = {document};
    bool is_split = profile_total(profile, 0, TOTAL_USER_NS, &(uint64_t){});
    append_seconds(&time, profile, TOTAL_REAL_NS, "real_seconds", "real");
    append_seconds(&time, profile, TOTAL_CPU_NS, "cpu_seconds", is_split ? nullptr : "CPU");
    append_seconds(&time, profile, TOTAL_USER_NS, "user_seconds", "user");
    append_seconds(&time, profile, TOTAL_SYSTEM_NS, "system_seconds", "system");
    finish(&time, "Time");
    append_count(&faults, profile, TOTAL_MINOR_FAULTS, "minor");
    append_count(&faults, profile, TOTAL_MAJOR_FAULTS, "major");
    finish(&faults, "Faults");
    append_count(&switches, profile, TOTAL_VOLUNTARY_SWITCHES, "voluntary");
    append_count(&switches, profile, TOTAL_INVOLUNTARY_SWITCHES, "involuntary");
    finish(&switches, "Switches");
}

static json_t *add_sampling(const struct series *series, const char *label,
                            struct document *document)
{
    const struct profile *profile = series->profile;
    bool is_time = text_equal(series->is.unit, TRACE_UNIT_NANOSECONDS);
    const char *frequency = values_of(profile, FACT_FREQUENCY, document);
    struct line line = {document};
    append(&line, "", "%s of %s", GROUPED(series->recorded_samples), series->is.event);
    if (series->period && is_time)
        append(&line, " ", "at %.5g Hz", 1e9 / (double)series->period);
    else if (series->period)
        append(&line, ", ", "one in %s", GROUPED(series->period));
    else if (frequency && text_equal(series->is.measurement, "fprof"))
        append(&line, " ", "at %s Hz", frequency);
    if (profile->series.count > 1)
        append(&line, " ", "(%s)", series->is.measurement);
    if (profile_is_filtered(profile))
        append(&line, "; ", "the filters keep %s", GROUPED(series->total[SUM_SAMPLES]));
    finish(&line, label);
    return json_pack("{so so so sI sI sI sI}", "event", document_json_text(series->is.event),
                     "measurement", document_json_text(series->is.measurement), "unit",
                     document_json_text(series->is.unit), "period", (json_int_t)series->period,
                     "samples", (json_int_t)series->recorded_samples, "kept_samples",
                     (json_int_t)series->total[SUM_SAMPLES], "kept_weight",
                     (json_int_t)series->total[SUM_WEIGHT]);
}

static void check_module_filters(struct profile *profile)
{
    bool has_excluded = false;
    for (uint32_t module = 1; module < profile->tables.modules.count; module++) {
        if (profile->tables.modules.items[module].kind == TRACE_MODULE_TRUNCATED)
            continue;
        if (!profile_module(profile, profile_module_of(profile, module))->is_excluded)
            return;
        has_excluded = true;
    }
    if (has_excluded)
        warnings_add(
            profile->warnings,
            "--module-include and --module-exclude leave no module; `calrep show` lists them");
}

void header_check_filters(struct profile *profile)
{
    uint64_t recorded = 0, kept = 0;
    ARRAY_EACH (series, &profile->series) {
        recorded += (*series)->recorded_samples;
        kept += (*series)->total[SUM_SAMPLES];
    }
    if (recorded && !kept)
        warnings_add(profile->warnings,
                     "the filters leave none of the %s samples; `calrep fprof` "
                     "without them lists the processes, threads and functions",
                     GROUPED(recorded));
    check_module_filters(profile);
}

static void add_samples(const struct profile *profile, struct document *document)
{
    json_t *events = json_array();
    uint64_t recorded = 0;
    ARRAY_EACH (series, &profile->series) {
        const char *label = json_array_size(events) ? "" : "Samples";
        json_array_append_new(events, add_sampling(*series, label, document));
        recorded += (*series)->recorded_samples;
    }
    json_object_set_new(document_run(document), "samples", json_integer((json_int_t)recorded));
    json_object_set_new(document_run(document), "events", events);
    if (!recorded && profile->series.count)
        document_add_note(document, "No sample was taken: the target hardly ran on a CPU. Record "
                                    "it for longer, or at a higher rate with calrec -F.");
}

static void warn_of_other_builds(struct profile *profile)
{
    if (profile->runs.count <= 2)
        return;
    for (uint32_t module = 1; module < profile->tables.modules.count; module++) {
        const struct profile_module *pooled =
            profile_module(profile, profile_module_of(profile, module));
        if (pooled->has_other_builds)
            warnings_add(profile->warnings,
                         "the traces have different builds of %s; its functions "
                         "are merged by name (`calrep diff` compares builds)",
                         pooled->path);
    }
}

void header_add(const struct analysis *analysis, struct document *document)
{
    struct profile *profile = analysis->profile;
    const char *path = profile->traces.count ? profile->traces.items[0].path : "";
    document->title =
        profile->traces.count > 1
            ? document_text(document, "%s of %zu traces", document->report, profile->traces.count)
            : document_text(document, "%s of %s", document->report, path);
    json_object_set_new(document_run(document), "samples", json_integer(0));
    json_object_set_new(document_run(document), "lost", json_integer(0));
    json_object_set_new(document_run(document), "runs", json_integer(profile->runs.count - 1));
    add_origin(profile, document);
    add_labels_and_notes(profile, document);
    add_totals(profile, document);
    add_samples(profile, document);
    header_check_filters(profile);
    header_add_quality(profile, document);
    warn_of_other_builds(profile);
}
