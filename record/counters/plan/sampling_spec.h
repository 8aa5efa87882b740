/* The value of -s: PERIOD[,VARIATION[%][,EVENT]], where an empty field keeps its default. */
#pragma once

#include "common/error.h"

struct sampling_spec {
    uint64_t period; /* 0 if not given */
    bool is_time;    /* the period had a unit, and is in nanoseconds */
    double variation;
    bool variation_is_percent;
    char *event; /* nullptr if not given */
};

[[nodiscard]] struct error *sampling_spec_parse(const char *text, struct sampling_spec *spec);
void sampling_spec_deinit(struct sampling_spec *spec);
