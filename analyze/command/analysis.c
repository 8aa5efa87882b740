#include "analyze/command/delivery/progress.h"
#include "analyze/command/report.h"
#include "analyze/model/repeats.h"
#include "analyze/reports/flat.h"
#include "analyze/reports/header.h"
#include "common/text/text.h"

REGISTRY_DECLARE(sections, struct section);

void analysis_init(struct analysis *analysis, const struct report_options *options,
                   struct warnings *warnings)
{
    *analysis = (struct analysis){options, warnings};
}

void analysis_deinit(struct analysis *analysis)
{
    ARRAY_EACH (member, &analysis->participants) {
        void (*deinit)(void *) = member->report ? member->report->deinit : member->section->deinit;
        if (deinit)
            deinit(member->state);
        free(member->state);
    }
    free(analysis->participants.items);
    free(analysis->arguments.items);
    profile_destroy(analysis->profile);
}

void *analysis_state(const struct analysis *analysis, const struct report *report)
{
    ARRAY_EACH (member, &analysis->participants)
        if (report && member->report == report)
            return member->state;
    return nullptr;
}

static void include_part(struct analysis *analysis, const char *name)
{
    AUTO_ARRAY report_array reports = report_list();
    ARRAY_EACH (report, &reports) {
        bool is_usual = (*report)->measurement || text_equal((*report)->name, "scgprof");
        if (text_equal(name, (*report)->name) || (text_equal(name, "*") && is_usual))
            analysis_include(analysis, *report);
    }
}

static bool has_sections(unsigned flags)
{
    return (flags & REPORT_FLAT) == REPORT_FLAT;
}

void analysis_include(struct analysis *analysis, const struct report *report)
{
    if (analysis_state(analysis, report))
        return;
    ARRAY_PUSH(&analysis->participants, {report, .state = NEW_N(char, report->state_size + 1)});
    if (has_sections(report->flags) && !has_sections(analysis->flags))
        REGISTRY_EACH (section, sections)
            ARRAY_PUSH(&analysis->participants,
                       {nullptr, *section, NEW_N(char, (*section)->state_size + 1)});
    analysis->flags |= report->flags & (REPORT_GRAPH | REPORT_BY_THREAD | REPORT_LOADS_ITSELF);
    for (const char *const *part = report->parts; part && *part; part++)
        include_part(analysis, *part);
}

struct watch {
    struct analysis *analysis;
    struct progress progress;
    bool sums_traces; /* several, unlike a report that keeps their runs apart */
    struct repeats repeats;
};

static void warn_of_repeats(struct watch *watch, const struct trace_batch *batch)
{
    const struct profile *profile = watch->analysis->profile;
    if (repeats_earlier_input(&watch->repeats, profile->traces.count, &profile->tables, batch))
        warnings_add(profile->warnings, REPEATED_SAMPLES_WARNING,
                     ARRAY_LAST(&profile->traces).path);
}

static struct error *show_batch(void *context, const struct trace_batch *batch)
{
    struct watch *watch = context;
    struct analysis *analysis = watch->analysis;
    if (watch->sums_traces)
        warn_of_repeats(watch, batch);
    ARRAY_EACH (member, &analysis->participants) {
        auto take = member->report ? member->report->batch : member->section->batch;
        if (take)
            TRY(take(analysis, member->state, batch));
    }
    return nullptr;
}

static void show_progress(void *context, uint64_t bytes)
{
    progress_show(&((struct watch *)context)->progress, bytes);
}

static struct error *start_participant(struct analysis *analysis, struct participant *member)
{
    const struct argp *argp = member->report ? member->report->argp : member->section->argp;
    if (argp && !member->has_options)
        argp_parse(argp, 1, (char *[]){program_invocation_name, nullptr}, ARGP_SILENT, nullptr,
                   member->state);
    return member->report && member->report->start ? member->report->start(analysis, member->state)
                                                   : nullptr;
}

struct error *analysis_load(struct analysis *analysis, const char *const *paths, size_t count)
{
    const struct report_options *options = analysis->options;
    struct profile_options wanted = options->profile;
    wanted.by_thread |=
        analysis->flags & REPORT_BY_THREAD || options->per_thread || options->per_group;
    TRY(profile_create(&wanted, analysis->warnings, &analysis->profile));
    ARRAY_EACH (member, &analysis->participants)
        TRY(start_participant(analysis, member));
    struct watch watch = {analysis, progress_of_files("reading", paths, count),
                          count > 1 && !(analysis->flags & REPORT_LOADS_ITSELF)};
    struct error *error =
        profile_load(analysis->profile, paths, count,
                     &(struct trace_visitor){show_batch, nullptr, show_progress, &watch});
    progress_end(&watch.progress);
    repeats_deinit(&watch.repeats);
    return error;
}

bool analysis_can_build(const struct analysis *analysis, const struct report *report)
{
    return analysis_state(analysis, report) &&
           (!report->measurement || !analysis->profile ||
            profile_has_measurement(analysis->profile, report->measurement));
}

static struct error *lacks(const struct profile *profile, const char *what, const char *command)
{
    const char *held = profile_fact(profile, 0, FACT_MEASUREMENTS);
    bool is_one = profile->traces.count == 1;
    return error_new(ERROR_MISSING, "%s no %s (%s: %s); record with `%s`",
                     is_one ? "the trace has" : "the traces have", what,
                     is_one ? profile->traces.items[0].path : "measured", held ? held : "unknown",
                     command);
}

static bool is_served(const struct analysis *analysis, const struct report *report)
{
    for (const char *const *other = report->served_by; other && *other; other++)
        if (profile_has_measurement(analysis->profile, *other))
            return true;
    return false;
}

struct error *analysis_build(struct analysis *analysis, const struct report *report,
                             struct document *document)
{
    if (!analysis_can_build(analysis, report) && !is_served(analysis, report)) {
        AUTO_FREE char *command = report_record_command(report);
        AUTO_FREE char *what = text_format("%s measurement", report->measurement);
        return lacks(analysis->profile, what, command);
    }
    bool is_new = !document->report;
    if (is_new)
        document->report = report->name;
    if (is_new && analysis->profile && (analysis->flags & REPORT_GRAPH) == REPORT_FLAT)
        flat_spare_cut_modules(analysis);
    if (is_new && analysis->profile && !(report->flags & REPORT_NO_HEADER))
        header_add(analysis, document);
    return report->build ? report->build(analysis, analysis_state(analysis, report), document)
                         : nullptr;
}

/* How well a series answers to --event, or without it to the report's measurement. */
enum fit {
    FIT_NONE,
    FIT_LAST_RESORT, /* a part of the event's name; wall time where CPU time is wanted */
    FIT_FAIR,        /* a whole name; any other event where CPU time is wanted */
    FIT_MEASURED,
    FIT_OFFERED, /* one that a report derived, by its own name */
};

static enum fit fit_of_name(const struct series *series, const char *name)
{
    if (strcasecmp(name, series->is.event) == 0 || strcasecmp(name, series->is.name) == 0 ||
        strcasecmp(name, series->is.measurement) == 0)
        return FIT_FAIR;
    return strcasestr(series->is.event, name) ? FIT_LAST_RESORT : FIT_NONE;
}

static enum fit fit_of(const struct series *series, const char *event, const char *measurement)
{
    if (series->is_offered && event && strcasecmp(event, series->is.name) == 0)
        return FIT_OFFERED;
    bool is_measured = text_equal(series->is.measurement, measurement ? measurement : "fprof");
    if (!series->is_of_stream || (measurement && !is_measured))
        return FIT_NONE;
    if (event)
        return fit_of_name(series, event);
    if (is_measured)
        return FIT_MEASURED;
    return text_equal(series->is.name, "cstack") ? FIT_LAST_RESORT : FIT_FAIR;
}

static struct error *no_such_event(const struct profile *profile, const char *event)
{
    AUTO_FREE char *names = nullptr;
    ARRAY_EACH (series, &profile->owned_series)
        if ((*series)->is_offered || (*series)->is_of_stream)
            text_append(&names, ", ", "%s (%s)", (*series)->is.event, (*series)->is.name);
    return error_new(ERROR_USAGE, "--event: this report has no samples of '%s'; the trace has %s",
                     event, names ? names : "none");
}

struct error *analysis_choose_series(const struct analysis *analysis, const char *measurement,
                                     series_array *chosen)
{
    const struct profile *profile = analysis->profile;
    const char *event = analysis->options->event;
    int best = 1;
    *chosen = (series_array){};
    ARRAY_EACH (entry, &profile->owned_series) {
        struct series *series = *entry;
        enum fit fit = fit_of(series, event, measurement);
        /* Of those that fit alike, an event that never fired is shown only if none did. */
        int rank = fit == FIT_NONE ? 0 : 2 * (int)fit + (series->recorded_samples > 0);
        if (rank > best)
            chosen->count = 0;
        best = MAX(best, rank);
        if (rank == best)
            ARRAY_PUSH(chosen, series);
    }
    if (chosen->count)
        return nullptr;
    if (event)
        return no_such_event(profile, event);
    AUTO_FREE char *command = report_record_command(&(struct report){.measurement = measurement});
    return lacks(profile, "samples", command);
}
