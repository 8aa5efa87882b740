#include "common/catalogue/family.h"

#include "common/text.h"

#include <ctype.h>
#include <fnmatch.h>

static const struct family *const families[] = {&family_generic};

const struct family *family_at(size_t index)
{
    return index < LENGTH_OF(families) ? families[index] : NULL;
}

const struct family *family_of_core(const char *identity)
{
    for (size_t i = 0; i < LENGTH_OF(families); i++)
        if (fnmatch(families[i]->models, identity, FNM_EXTMATCH) == 0)
            return families[i];
    return &family_generic;
}

const struct family *family_named(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(families); i++)
        if (strcasecmp(families[i]->name, name) == 0)
            return families[i];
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
    return NULL;
}

const char *family_find_formula(const struct family *family, const char *name)
{
    for (; family; family = family->parent)
        for (const struct family_formula *row = family->formulas; row && row->name; row++)
            if (text_equal(row->name, name))
                return *row->formula ? row->formula : NULL;
    return NULL;
}
