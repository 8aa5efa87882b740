#include "analyze/compare/basis.h"

#include "common/text/text.h"
#include "format/streams/cstack.h"

#include <math.h>

enum {
    KEY_NORMALIZE = FIRST_LONG_KEY,
    KEY_PER,
    /* A sample costs the target about 16 microseconds, so this many more a second add 3%. */
    UNLIKE_HZ = 2000,
};

static error_t parse_basis(int key, char *text, struct argp_state *state)
{
    struct basis_options *options = state->input;
    if (key == KEY_NORMALIZE)
        options->normalize = true;
    else if (key == KEY_PER)
        options->per = text;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

const struct argp basis_argp = {
    (const struct argp_option[]){
        {"normalize", KEY_NORMALIZE, nullptr, 0, "Compare shares of each run's total, not costs"},
        {"per", KEY_PER, "KEY", 0,
         "Divide each run's costs by this numeric label of calrec --label, such as requests "
         "served"},
        {},
    },
    parse_basis,
};

static const char *label_of(const struct runs *runs, const struct compared_run *run,
                            const char *key)
{
    AUTO_FREE char *fact = text_format(FACT_LABEL_PREFIX "%s", key);
    return run_fact(runs, run, fact);
}

/* 0 unless it is a positive number of a sane size. */
static double number_of_label(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    return !end[strspn(end, " \t\r\n")] && number > 1e-30 && number < 1e30 ? number : 0;
}

static struct error *check_label(const struct runs *runs, const char *key)
{
    ARRAY_EACH (run, &runs->list) {
        const char *value = label_of(runs, run, key);
        if (!value)
            return error_new(
                ERROR_MISSING,
                "--per: %s has no label '%s'; record it with `calrec --label %s=NUMBER`",
                run_path(runs, run), key, key);
        if (run_lacks_segments(run))
            return error_new(ERROR_USAGE,
                             "--per: %s holds only a part of its run, and '%s' is of the whole; "
                             "merge the run's files, or leave --per out",
                             run_path(runs, run), key);
        if (!number_of_label(value))
            return error_new(ERROR_USAGE,
                             "--per: the label %s=%s of %s is not a number above 0; name another",
                             key, value, run_path(runs, run));
    }
    return nullptr;
}

static bool is_wall_time(const struct series *series)
{
    return text_equal(series->is.event, CSTACK_EVENT);
}

struct range {
    double low, high;
};

static void widen(struct range *range, double value)
{
    *range = (struct range){MIN(range->low, value), MAX(range->high, value)};
}

/* Samples a second of CPU time. */
static double rate_of(const struct compared_run *run, const struct run_part *part)
{
    if (part->period && text_equal(part->series->is.unit, TRACE_UNIT_NANOSECONDS))
        return 1e9 / (double)part->period;
    return run->cpu_seconds ? run->samples / run->cpu_seconds : NAN;
}

/* Only the cost of time includes that of taking the samples. */
static bool has_unlike_rates(const struct runs *runs, const struct series *series)
{
    struct range rates = {INFINITY, 0};
    ARRAY_EACH (run, &runs->list) {
        const struct run_part *part = run_part_of(run, series);
        if (part && !isnan(rate_of(run, part)))
            widen(&rates, rate_of(run, part));
    }
    return (strstr(series->is.event, "clock") || strcasestr(series->is.event, "cycles")) &&
           rates.high - rates.low > UNLIKE_HZ && rates.high > 1.5 * rates.low;
}

static bool has_unlike_windows(const struct runs *runs)
{
    struct range lengths = {INFINITY, 0};
    bool has_window = false;
    ARRAY_EACH (run, &runs->list) {
        widen(&lengths, run->seconds);
        has_window |= run->is_window;
    }
    return has_window && lengths.low > 0 && lengths.high > 1.01 * lengths.low;
}

static bool differs_in_kernel(const struct runs *runs)
{
    bool is_sampled = false, is_left_out = false;
    ARRAY_EACH (run, &runs->list) {
        const char *fact = run_fact(runs, run, FACT_KERNEL_SAMPLED);
        is_sampled |= fact && text_equal(fact, "yes");
        is_left_out |= fact && text_equal(fact, "no");
    }
    return is_sampled && is_left_out;
}

struct error *basis_choose(const struct basis_options *options, const struct runs *runs,
                           const struct series *series, struct basis *basis)
{
    *basis = (struct basis){BASIS_ABSOLUTE, options->per};
    /* Wall time goes on in the kernel, whether or not its frames can be seen. */
    basis->without_kernel = series && !is_wall_time(series) && differs_in_kernel(runs);
    if (options->per && options->normalize)
        return error_new(ERROR_USAGE, "--per and --normalize are two bases; give one of them");
    if (options->per) {
        basis->kind = BASIS_PER_LABEL;
        return check_label(runs, options->per);
    }
    if (options->normalize) {
        basis->kind = BASIS_SHARES;
    } else if (series && has_unlike_rates(runs, series)) {
        basis->kind = BASIS_SHARES;
        basis->reason = "the sampling rates are so unlike that sampling's own cost differs";
    } else if (has_unlike_windows(runs)) {
        basis->kind = BASIS_PER_SECOND;
        basis->reason = "the traces are windows of different length";
    }
    return nullptr;
}

double basis_factor(const struct basis *basis, const struct runs *runs,
                    const struct compared_run *run, double total)
{
    switch (basis->kind) {
    case BASIS_PER_SECOND:
        return 1 / run->seconds;
    case BASIS_PER_LABEL:
        return 1 / number_of_label(label_of(runs, run, basis->label));
    case BASIS_SHARES:
        return total ? 100 / total : 0;
    default:
        return 1;
    }
}

struct amount basis_amount(const struct basis *basis, const struct amount *amount)
{
    if (!basis->without_kernel || !amount->system)
        return *amount;
    double kept = 1 - amount->system / amount->weight;
    return (struct amount){amount->weight * kept, amount->variance * kept, 0,
                           amount->samples * kept};
}

double basis_sample_factor(const struct basis *basis, const struct runs *runs,
                           const struct compared_run *run, const struct run_part *part)
{
    double total = basis_amount(basis, &part->total).weight;
    double factor = basis_factor(basis, runs, run, total);
    if (basis->kind == BASIS_SHARES)
        return factor;
    if (run->samples && !is_wall_time(part->series))
        factor *= 1 + run->lost_samples / run->samples;
    return text_equal(part->series->is.unit, TRACE_UNIT_NANOSECONDS) ? factor / 1e9 : factor;
}

const char *basis_name(const struct basis *basis)
{
    static const char *const names[] = {"absolute", "per_second", "per_label", "shares"};
    return names[basis->kind];
}

const char *basis_unit(const struct basis *basis, const char *unit, struct document *document)
{
    if (basis->kind == BASIS_SHARES)
        return "percent";
    if (basis->kind == BASIS_ABSOLUTE)
        return document_text(document, "%s", unit);
    return document_text(document, "%s per %s", unit,
                         basis->kind == BASIS_PER_SECOND ? "second" : basis->label);
}

const char *basis_series_unit(const struct series *series)
{
    return text_equal(series->is.unit, TRACE_UNIT_NANOSECONDS) ? "seconds" : "events";
}

enum column_type basis_column_type(const struct basis *basis, bool is_time, double total)
{
    if (basis->kind == BASIS_SHARES)
        return COLUMN_PERCENT;
    if (is_time)
        return total >= 0.05 ? COLUMN_SECONDS : COLUMN_REAL;
    return basis->kind == BASIS_ABSOLUTE ? COLUMN_INTEGER : COLUMN_REAL;
}
