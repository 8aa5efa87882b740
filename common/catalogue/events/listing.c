#include "common/catalogue/events/listing.h"

#include "common/catalogue/events/libpfm.h"
#include "common/text/text.h"

#include <ctype.h>
#include <inttypes.h>

char *event_abbreviation(const char *name)
{
    char *initials = text_copy(name);
    size_t count = 0;
    for (const char *at = name; *at; at++)
        if (isalnum((unsigned char)*at) && (at == name || !isalnum((unsigned char)at[-1])))
            initials[count++] = (char)toupper((unsigned char)*at);
    initials[count] = 0;
    return initials;
}

static void fill(struct event_listing *listing, const char **field, const char *text)
{
    if (!*field || !**field)
        *field = string_pool_text(&listing->texts, string_pool_add(&listing->texts, text));
}

/* libpfm4 has no titles: the first sentence of a description serves. */
static char *first_sentence(const char *text)
{
    const char *stop = strstr(text, ". ");
    size_t size = stop ? (size_t)(stop - text) : strlen(text);
    return text_format("%.*s", (int)(size - (size && text[size - 1] == '.')), text);
}

void event_listing_add(struct event_listing *listing, struct event_description event)
{
    AUTO_FREE char *folded = text_lower(text_copy(event.name));
    struct event_description *entry =
        MAP_ITEM(&listing->by_name, string_pool_add(&listing->texts, folded), &listing->events, {});
    const char *described = event.umask && *event.umask ? event.umask : event.definition;
    AUTO_FREE char *title = first_sentence(described ? described : "");
    AUTO_FREE char *abbreviation = event_abbreviation(event.name);
    fill(listing, &entry->name, event.name);
    fill(listing, &entry->abbreviation, abbreviation);
    fill(listing, &entry->title, event.title ? event.title : title);
    fill(listing, &entry->definition, event.definition);
    fill(listing, &entry->umask, event.umask);
    fill(listing, &entry->encoding, event.encoding);
    fill(listing, &entry->source, event.source);
}

void event_listing_deinit(struct event_listing *listing)
{
    ARRAY_FREE(&listing->events);
    string_pool_deinit(&listing->texts);
    map_deinit(&listing->by_name);
}

static char *describe_encoding(const struct family_event *event)
{
    if (event->spelled)
        return text_copy(event->spelled);
    if (event->type != PERF_TYPE_RAW)
        return text_format("type=%u,config=0x%" PRIx64, event->type, event->config);
    if (event->config1)
        return text_format("config=0x%" PRIx64 ",config1=0x%" PRIx64, event->config,
                           event->config1);
    return text_format("config=0x%" PRIx64, event->config);
}

static void list_family(struct event_listing *listing, const struct family *family)
{
    for (const struct family *part = family; part; part = part->parent) {
        for (const struct family_event *event = part->events; event && event->name; event++) {
            AUTO_FREE char *encoding = describe_encoding(event);
            event_listing_add(listing, (struct event_description){
                                           event->name, .title = event->title, .encoding = encoding,
                                           .source = part->parent ? family->name : part->name});
        }
    }
}

static void list_pmu(struct event_listing *listing, const struct machine *machine, const char *pmu)
{
    bool is_core = false;
    ARRAY_EACH (core, &machine->cores)
        is_core |= text_equal(core->name, pmu);
    AUTO(name_array_free) name_array events = machine_list(machine, MACHINE_PMUS "/%s/events", pmu);
    ARRAY_EACH (event, &events) {
        /* Such files give another event's unit or scale. */
        if (strchr(*event, '.'))
            continue;
        AUTO_FREE char *terms = machine_read(machine, MACHINE_PMUS "/%s/events/%s", pmu, *event);
        AUTO_FREE char *name = is_core ? text_copy(*event) : text_format("%s/%s/", pmu, *event);
        AUTO_FREE char *title = text_format("The kernel's event %s of the PMU %s", *event, pmu);
        event_listing_add(listing, (struct event_description){name, .title = title,
                                                              .encoding = terms, .source = pmu});
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(((const struct event_description *)a)->name,
                      ((const struct event_description *)b)->name);
}

static void finish(struct event_listing *listing)
{
    ARRAY_EACH (event, &listing->events)
        fill(listing, &event->definition, event->title);
    ARRAY_SORT(&listing->events, compare_names);
}

struct error *event_listing_of_machine(struct event_listing *listing, const struct machine *machine)
{
    ARRAY_EACH (core, &machine->cores)
        list_family(listing, core->family);
    list_family(listing, &family_generic);
    TRY(libpfm_list(nullptr, listing));
    AUTO(name_array_free) name_array pmus = machine_list(machine, MACHINE_PMUS);
    ARRAY_EACH (pmu, &pmus)
        list_pmu(listing, machine, *pmu);
    finish(listing);
    return nullptr;
}

static struct error *unknown_model(const char *model)
{
    AUTO(name_array_free) name_array names = {};
    for (size_t i = 0; family_at(i); i++)
        name_array_add_once(&names, family_at(i)->name);
    TRY(libpfm_models(&names));
    AUTO_FREE char *choices = name_array_join(&names, ", ");
    return error_new(ERROR_USAGE, "--pmu: '%s' is not known; choose from %s", model, choices);
}

struct error *event_listing_of_model(struct event_listing *listing, const char *model)
{
    const struct family *family = family_named(model);
    bool is_family = strcasecmp(family->name, model) == 0;
    list_family(listing, family);
    AUTO(name_array_free) name_array models = names_split(family->libpfm_names, " ");
    if (!is_family || models.count) {
        struct error *error = libpfm_list(is_family ? models.items[0] : model, listing);
        if (error && error->kind != ERROR_MISSING)
            return error;
        bool is_unknown = error && family == &family_generic;
        error_free(error);
        if (is_unknown)
            return unknown_model(model);
    }
    finish(listing);
    return nullptr;
}

struct error *event_listing_expand(const struct event_listing *listing, const char *text,
                                   const char **name)
{
    enum {
        MOST_SHOWN = 4
    };
    for (int by_start = 0; by_start < 2; by_start++) {
        AUTO(name_array_free) name_array shown = {};
        size_t count = 0;
        ARRAY_EACH (event, &listing->events) {
            if (by_start ? strncasecmp(event->name, text, strlen(text))
                         : strcasecmp(event->abbreviation, text))
                continue;
            *name = event->name;
            if (count++ < MOST_SHOWN)
                name_array_add_once(&shown, event->name);
        }
        if (count == 1)
            return nullptr;
        AUTO_FREE char *choices = name_array_join(&shown, ", ");
        if (count)
            return error_new(ERROR_USAGE, "event '%s' may mean %s%s; write the name in full", text,
                             choices, count > MOST_SHOWN ? " and more" : "");
    }
    return error_new(ERROR_MISSING, "no event is called '%s' here; `calrep info all` lists them",
                     text);
}
