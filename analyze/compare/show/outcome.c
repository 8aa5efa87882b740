#include "analyze/compare/show/outcome.h"

#include <math.h>

void diff_outcome_weigh(struct diff_outcome *outcome, const struct change *change, double total,
                        const char *name, const char *event, struct document *document)
{
    if (!change_is_real(change))
        return;
    outcome->grown += change->low > 0;
    outcome->shrunk += change->high < 0;
    double percent = 100 * MIN(change_amount(change), change->own) / total;
    /* Of a function and its callers, which grow alike, the one weighed first is named. */
    bool is_worse = percent > outcome->worst_percent;
    if (percent > 1.25 * outcome->named_percent) {
        outcome->named_percent = percent;
        outcome->named = name;
        const char *size = isfinite(percent) ? document_text(document, "by %.1f%% of the base's %s",
                                                             percent, event)
                                             : document_text(document, "from no %s at all", event);
        outcome->sentence = document_text(document, "%s grew %s", name, size);
    }
    if (!is_worse)
        return;
    outcome->worst_percent = percent;
    outcome->worst = name;
}

bool diff_outcome_conclude(const struct diff_outcome *outcome, double limit,
                           struct document *document)
{
    json_t *run = document_run(document);
    const char *result = outcome->grown    ? "regression"
                         : outcome->shrunk ? "improvement"
                         : outcome->others ? "changed"
                                           : "noise";
    json_object_set_new(run, "result", json_string(result));
    document_add_heading(document, "Result", "%s",
                         outcome->named    ? outcome->sentence
                         : outcome->shrunk ? "some costs shrank, and none grew beyond noise"
                         : outcome->others ? "some rows changed, and no cost grew beyond noise"
                                           : "no change beyond noise");
    if (limit < 0)
        return false;
    bool trips = outcome->worst_percent > limit;
    json_object_set_new(run, "gate", json_string(trips ? "failed" : "passed"));
    if (trips)
        document_add_heading(
            document, "Gate", "FAILED: %s grew by more than %g%% of the base's total",
            outcome->named_percent > limit ? outcome->named : outcome->worst, limit);
    else
        document_add_heading(
            document, "Gate",
            "passed: nothing grew beyond noise by more than %g%% of the base's total", limit);
    return trips;
}
