#include "common/catalogue/metrics/formula.h"

#include "common/text/text.h"

#include <ctype.h>
#include <math.h>

enum {
    LONGEST_NAME = 79
};

struct evaluation {
    const struct family *family;
    formula_input *input;
    void *context;
    const char *at;
    name_array *terms; /* optional: gathers the formulas that were used */
};

static bool accept(struct evaluation *evaluation, char mark)
{
    evaluation->at += strspn(evaluation->at, " ");
    if (*evaluation->at != mark)
        return false;
    evaluation->at++;
    return true;
}

static double sum(struct evaluation *evaluation);

static double named(const struct evaluation *outer, const char *name)
{
    struct evaluation inner = *outer;
    inner.at = family_find_formula(outer->family, name);
    if (!inner.at)
        return outer->input(outer->context, name);
    if (outer->terms)
        name_array_add_once(outer->terms, name);
    double value = sum(&inner);
    return *inner.at ? NAN : value;
}

static double extreme(struct evaluation *evaluation, bool is_max)
{
    double first = sum(evaluation);
    double second = accept(evaluation, ',') ? sum(evaluation) : NAN;
    if (!accept(evaluation, ')') || isnan(first) || isnan(second))
        return NAN;
    return is_max ? MAX(first, second) : MIN(first, second);
}

static double factor(struct evaluation *evaluation)
{
    if (accept(evaluation, '(')) {
        double value = sum(evaluation);
        return accept(evaluation, ')') ? value : NAN;
    }
    if (isdigit((unsigned char)*evaluation->at)) {
        char *end;
        double value = strtod(evaluation->at, &end);
        evaluation->at = end;
        return value;
    }
    char name[LONGEST_NAME + 1] = "";
    size_t size = strcspn(evaluation->at, " (),");
    memcpy(name, evaluation->at, MIN(size, LONGEST_NAME));
    evaluation->at += size;
    return accept(evaluation, '(') ? extreme(evaluation, text_equal(name, "max"))
                                   : named(evaluation, name);
}

static double product(struct evaluation *evaluation)
{
    for (double value = factor(evaluation);;) {
        if (accept(evaluation, '*')) {
            value *= factor(evaluation);
        } else if (accept(evaluation, '/')) {
            double divisor = factor(evaluation);
            value = divisor > 0 ? value / divisor : NAN;
        } else {
            return value;
        }
    }
}

static double sum(struct evaluation *evaluation)
{
    for (double value = product(evaluation);;) {
        if (accept(evaluation, '+'))
            value += product(evaluation);
        else if (accept(evaluation, '-'))
            value -= product(evaluation);
        else
            return value;
    }
}

double formula_value(const struct family *family, const char *name, formula_input *input,
                     void *context)
{
    return family_find_formula(family, name)
               ? named(&(struct evaluation){family, input, context}, name)
               : NAN;
}

struct inputs {
    const struct family *family;
    name_array events;
    bool is_incomplete;
};

static double note_input(void *context, const char *name)
{
    struct inputs *inputs = context;
    if (family_find_event(inputs->family, name))
        name_array_add_once(&inputs->events, name);
    else if (!words_contain("seconds core_seconds smt", name))
        inputs->is_incomplete = true;
    return 1;
}

static bool gather(const struct family *family, const char *name, name_array *events,
                   name_array *terms)
{
    struct inputs inputs = {family};
    named(&(struct evaluation){family, note_input, &inputs, .terms = terms}, name);
    for (size_t i = 0; events && !inputs.is_incomplete && i < inputs.events.count; i++)
        name_array_add_once(events, inputs.events.items[i]);
    name_array_free(&inputs.events);
    return !inputs.is_incomplete;
}

bool formula_events(const struct family *family, const char *name, name_array *events)
{
    return gather(family, name, events, nullptr);
}

char *formula_explain(const struct family *family, const char *name)
{
    AUTO(name_array_free) name_array terms = {};
    if (!gather(family, name, nullptr, &terms) || !terms.count)
        return nullptr;
    char *text = text_copy(family_find_formula(family, name));
    for (size_t i = 1; i < terms.count; i++)
        text_append(&text, i == 1 ? ", where " : "; ", "%s = %s", terms.items[i],
                    family_find_formula(family, terms.items[i]));
    return text;
}
