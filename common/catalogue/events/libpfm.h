/*
 * libpfm4, which is loaded on first use: relocating its tables would add a third to the time that
 * recording a short program takes.
 */
#pragma once

#include "common/catalogue/events/listing.h"

/* With every privilege level on, unless the name says otherwise. */
[[nodiscard]] struct error *libpfm_encode(const char *name, struct perf_event_attr *attr);
/* The events of a CPU model, or with nullptr of this machine's cores. ERROR_MISSING if unknown. */
[[nodiscard]] struct error *libpfm_list(const char *model, struct event_listing *listing);
/* Adds the name of each CPU model that it knows. */
[[nodiscard]] struct error *libpfm_models(name_array *names);
