/* Every event that can be named on a CPU, for `calrep info` and for abbreviations. */
#pragma once

#include "common/catalogue/machine.h"

/* What is not known is "", or nullptr when adding. */
struct event_description {
    const char *name;
    const char *abbreviation; /* the initials of the name's parts */
    const char *title;
    const char *definition;
    const char *umask;
    const char *encoding;
    const char *source; /* a family, a libpfm4 model or a PMU in sysfs */
};

/* A zeroed listing is empty. */
struct event_listing {
    ARRAY(struct event_description) events;
    struct string_pool texts;
    struct map by_name;
};

/* Copies the texts. A name that is there already only gains what it lacked. */
void event_listing_add(struct event_listing *listing, struct event_description event);
void event_listing_deinit(struct event_listing *listing);

/* Both sort the listing by name, after which nothing may be added. */
[[nodiscard]] struct error *event_listing_of_machine(struct event_listing *listing,
                                                     const struct machine *machine);
/* `model` is a family's name, or libpfm4's for a CPU. */
[[nodiscard]] struct error *event_listing_of_model(struct event_listing *listing,
                                                   const char *model);

/* The one event whose abbreviation is `text`, else the one whose name starts with it. */
[[nodiscard]] struct error *event_listing_expand(const struct event_listing *listing,
                                                 const char *text, const char **name);
char *event_abbreviation(const char *name);
