#include "common/catalogue/family.h"

#include "common/text/name_array.h"
#include "common/text/text.h"

#include <ctype.h>
#include <fnmatch.h>

const struct family *family_at(size_t index)
{
    static const struct family *const last[] = {&family_generic, nullptr};
    static const struct family *const *const lists[] = {intel_families, intel_atom_families,
                                                        amd_families, arm_families, last};
    for (size_t list = 0; list < LENGTH_OF(lists); list++)
        for (const struct family *const *family = lists[list]; *family; family++)
            if (index-- == 0)
                return *family;
    return nullptr;
}

const struct family *family_of_core(const char *identity)
{
    const struct family *family;
    for (size_t i = 0; (family = family_at(i)); i++)
        if (fnmatch(family->models, identity, FNM_EXTMATCH) == 0)
            return family;
    return &family_generic;
}

const struct family *family_named(const char *name)
{
    const struct family *family;
    for (size_t i = 0; (family = family_at(i)); i++)
        if (strcasecmp(family->name, name) == 0 || words_contain(family->libpfm_names, name))
            return family;
    return &family_generic;
}

static int folded(char letter)
{
    return letter == ':' ? '.' : tolower((unsigned char)letter);
}

bool event_names_equal(const char *a, const char *b)
{
    for (; folded(*a) == folded(*b); a++, b++)
        if (!*a)
            return true;
    return false;
}

const struct family_event *family_find_event(const struct family *family, const char *name)
{
    for (; family; family = family->parent)
        for (const struct family_event *event = family->events; event && event->name; event++)
            if (event_names_equal(event->name, name))
                return event;
    return nullptr;
}

const char *family_find_formula(const struct family *family, const char *name)
{
    for (; family; family = family->parent)
        for (const struct family_formula *row = family->formulas; row && row->name; row++)
            if (text_equal(row->name, name))
                return *row->formula ? row->formula : nullptr;
    return nullptr;
}

family_sampler_array family_samplers(const struct family *family, const char *kind)
{
    family_sampler_array ways = {};
    for (const struct family *part = family; part; part = part->parent)
        for (const struct family_sampler *way = part->samplers; way && way->kind; way++)
            if (text_equal(way->kind, kind))
                ARRAY_PUSH(&ways, *way);
    const struct family_event *event = ways.count ? nullptr : family_find_event(family, kind);
    if (event)
        ARRAY_PUSH(&ways, {event->name, event->name});
    return ways;
}
