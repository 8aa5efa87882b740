#include "analyze/compare/show/preface.h"

#include "analyze/reports/header.h"
#include "analyze/table/render.h"
#include "common/text/text.h"

#include <math.h>

struct side_summary {
    uint32_t first; /* the profile's run */
    size_t runs;
    double samples, lost;
};

static struct side_summary summarize(const struct comparison *comparison, enum side side)
{
    struct side_summary summary = {};
    ARRAY_EACH (run, &comparison->runs.list) {
        if (comparison_side(comparison, run) != side)
            continue;
        if (!summary.runs++)
            summary.first = run->run;
        summary.samples += run->samples;
        summary.lost += run->lost_samples;
    }
    return summary;
}

/* The labels of the side's first run, as text and in the object. */
static const char *labels_of(const struct profile *profile, uint32_t run, json_t *labels,
                             struct document *document)
{
    enum {
        MOST_SHOWN = 8
    };
    const char *text = "";
    ARRAY_EACH (fact, &profile->runs.items[run].facts) {
        if (!text_starts_with(fact->key, FACT_LABEL_PREFIX))
            continue;
        AUTO_FREE char *key = text_printable(fact->key + strlen(FACT_LABEL_PREFIX));
        json_object_set_new(labels, key, document_json_text(fact->value));
        if (json_object_size(labels) <= MOST_SHOWN)
            text = document_text(document, "%s, %s=%s", text, key, fact->value);
    }
    return text;
}

static void add_side(const struct comparison *comparison, struct side_summary side, const char *key,
                     const char *title, struct document *document)
{
    const struct profile *profile = comparison->runs.profile;
    const char *program = profile_fact(profile, side.first, FACT_PROGRAM);
    const char *start = header_start_time(profile, side.first, document);
    json_t *labels = json_object();
    const char *samples =
        side.samples ? document_text(document, ", %s samples", GROUPED(whole_count(side.samples)))
                     : "";
    document_add_heading(document, title, "%zu run%s of %s%s%s%s%s", side.runs,
                         side.runs > 1 ? "s" : "", program ? program : "a program", samples,
                         start ? ", " : "", start ? start : "",
                         labels_of(profile, side.first, labels, document));
    json_object_set_new(document_run(document), key,
                        json_pack("{sI sI sI so}", "runs", (json_int_t)side.runs, "samples",
                                  whole_count(side.samples), "lost", whole_count(side.lost),
                                  "labels", labels));
    if (side.lost)
        document_add_note(
            document,
            "%s lost %s samples. Its costs are scaled up for them, as if the loss had "
            "hit all functions alike.",
            title, GROUPED(whole_count(side.lost)));
}

void preface_add_basis(const struct basis *basis, const char *event, const char *unit,
                       struct document *document)
{
    const char *in = basis_unit(basis, unit, document);
    bool is_first = !json_object_get(document_run(document), "basis");
    document_add_heading(document, is_first ? "Basis" : "", "%s, in %s%s%s", event,
                         basis->kind == BASIS_SHARES ? "percent of each run's total" : in,
                         basis->reason ? ", since " : "", basis->reason ? basis->reason : "");
    if (is_first) {
        json_object_set_new(document_run(document), "basis", json_string(basis_name(basis)));
        json_object_set_new(document_run(document), "unit", document_json_text(in));
    }
    if (basis->kind == BASIS_SHARES)
        document_add_note(document,
                          "Shares add up to 100, so where one grows the others shrink, and "
                          "a change of the whole cannot show.");
    if (basis->without_kernel)
        document_add_note(document,
                          "Not every run was allowed to sample the kernel, so its CPU time "
                          "is left out of all of them.");
}

void preface_add_differences(const struct runs *runs, struct document *document)
{
    static const struct {
        const char *key, *what, *so;
    } facts[] = {
        {FACT_CPU_MODEL, "CPU models", "changes may come from the machine, not from the code"},
        {FACT_ARCHITECTURE, "architectures",
         "changes may come from the machine, not from the code"},
        {FACT_KERNEL, "kernels", "the cost of system calls and faults may differ"},
        {FACT_MEASUREMENTS, "measurements", "the cost of measuring may differ"},
        {FACT_ENDING, "endings", "they may not have done the same work"},
    };
    for (size_t i = 0; i < LENGTH_OF(facts); i++) {
        const char *first = nullptr;
        ARRAY_EACH (run, &runs->list) {
            const char *value = run_fact(runs, run, facts[i].key);
            first = first ? first : value;
            if (value && !text_equal(value, first)) {
                document_add_note(document, "The runs had different %s (%s; %s), so %s.",
                                  facts[i].what, first, value, facts[i].so);
                break;
            }
        }
    }
}

static void add_limits(const struct comparison *comparison, const struct compared_event *event,
                       struct document *document)
{
    const struct conditions *conditions = &event->conditions;
    const char *name = event->series->is.event;
    double moved = 100 * (event->shared_factor - 1);
    if (event->basis.kind == BASIS_SHARES) {
        if (conditions->runs[BASE] + conditions->runs[NEW] <= 2)
            document_add_note(
                document,
                "With one trace a side, the spread between runs is unknown and is assumed.");
        return;
    }
    if (fabs(event->machine.crowding) >= 0.25)
        document_add_note(document,
                          "%s was preempted far more often, as on a busier machine, and the "
                          "verdicts allow for that.",
                          event->machine.crowding > 0 ? "New" : "Base");
    if (fabs(moved) >= 3 && conditions->drift != 1)
        document_add_note(document,
                          "Most functions' %s moved together, by %+.0f%%. That is put down to the "
                          "machine: the verdicts allow for it, and the figures include it.",
                          name, moved);
    if (conditions->runs[BASE] + conditions->runs[NEW] <= 2)
        document_add_note(
            document,
            "With one trace a side, the spread between runs is unknown and is "
            "assumed: a rise of up to %.0f%% in %s that all functions share cannot "
            "be told from noise. Several runs a side, recorded in turns, narrow that.",
            100 * expm1(event->machine.highest), name);
    else if (!comparison->is_interleaved)
        document_add_note(document,
                          "One side was recorded after the other, so a rise of up to %.0f%% in %s "
                          "that all functions share may be the machine's. Recording the sides in "
                          "turns narrows that.",
                          100 * expm1(event->machine.highest), name);
}

void preface_add(const struct comparison *comparison, const char *const names[SIDES],
                 struct document *document)
{
    struct side_summary base = summarize(comparison, BASE), new = summarize(comparison, NEW);
    json_t *run = document_run(document);
    document->title = document_text(document, "diff from %s to %s", names[BASE], names[NEW]);
    json_object_set_new(run, "samples", json_integer(whole_count(base.samples + new.samples)));
    json_object_set_new(run, "lost", json_integer(whole_count(base.lost + new.lost)));
    json_object_set_new(run, "confidence", json_real(100 * (1 - comparison->options.chance)));
    add_side(comparison, base, "base", "Base", document);
    add_side(comparison, new, "new", "New", document);
    preface_add_differences(&comparison->runs, document);
    ARRAY_EACH (event, &comparison->events) {
        preface_add_basis(&event->basis, event->series->is.event, basis_series_unit(event->series),
                          document);
        add_limits(comparison, event, document);
    }
}
