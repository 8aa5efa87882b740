#include "analyze/command/report.h"

#include "common/catalogue/measurements.h"
#include "common/text/text.h"

#include <ctype.h>

REGISTRY_DECLARE(reports, struct report);

static int compare_reports(const void *a, const void *b)
{
    return strcmp((*(const struct report *const *)a)->name,
                  (*(const struct report *const *)b)->name);
}

report_array report_list()
{
    report_array reports = {};
    REGISTRY_EACH (report, reports)
        ARRAY_PUSH(&reports, *report);
    ARRAY_SORT(&reports, compare_reports);
    return reports;
}

const struct report *report_find(const char *name)
{
    const struct measurement *measurement = measurement_find(name); /* it knows the older names */
    REGISTRY_EACH (report, reports)
        if (strcasecmp((*report)->name, measurement ? measurement->name : name) == 0)
            return *report;
    return nullptr;
}

/* Letters added, dropped, changed or swapped with a neighbour. */
static size_t edit_distance(const char *typed, const char *name)
{
    enum {
        LONGEST = 24
    };
    size_t rows = strnlen(typed, LONGEST), columns = strnlen(name, LONGEST);
    size_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            size_t change = cost[i - 1][j - 1] + (tolower((uint8_t)typed[i - 1]) != name[j - 1]);
            cost[i][j] = MIN(change, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && typed[i - 1] == name[j - 2] && typed[i - 2] == name[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

struct error *report_choose(const char *name, const struct report **report)
{
    if ((*report = report_find(name)))
        return nullptr;
    if (text_ends_with(name, ".clt"))
        return error_new(ERROR_USAGE, "name a report before the trace, as in `calrep fprof %s`",
                         name);
    AUTO_ARRAY report_array reports = report_list();
    const char *nearest = "fprof";
    size_t least = strlen(name) / 2 + 1;
    ARRAY_EACH (other, &reports) {
        size_t distance = edit_distance(name, (*other)->name);
        if (distance < least) {
            least = distance;
            nearest = (*other)->name;
        }
    }
    return error_new(ERROR_USAGE,
                     "there is no report '%s'; try '%s', or `calrep --help` for a list", name,
                     nearest);
}

char *report_record_command(const struct report *report)
{
    if (report->record_command)
        return text_copy(report->record_command);
    return report->measurement ? text_format("calrec -m %s PROGRAM", report->measurement)
                               : text_copy("calrec PROGRAM");
}

error_t report_option(struct error *error)
{
    if (!error)
        return 0;
    print_message("%s", error->message);
    error_free(error);
    exit(CALREP_FAILED);
}
