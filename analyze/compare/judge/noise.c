#include "analyze/compare/judge/noise.h"

#include <string.h>

/*
 * The figures for time are those of a busy virtual machine. In one, the first touch of a page can
 * cost a fault in the host, so the kernel's time varies far more than the program's.
 */
static const struct noise of_time = {0.06, 0.018, 0.012};
/* The program's own work decides these, whatever else the machine does. */
static const struct noise of_work = {0.005, 0.003, 0.003};
/* Misses, stalls and switches follow the neighbours more than time does. */
static const struct noise of_contention = {0.15, 0.05, 0.03};

struct noise noise_of_event(const char *event)
{
    static const struct {
        const char *word;
        const struct noise *noise;
    } kinds[] = {
        {"mis", &of_contention}, {"stall", &of_contention}, {"major", &of_contention},
        {"clock", &of_time},     {"cycles", &of_time},      {"clk", &of_time},
        {"inst", &of_work},      {"branch", &of_work},      {"faults", &of_work},
    };
    for (size_t i = 0; i < LENGTH_OF(kinds); i++)
        if (strcasestr(event, kinds[i].word))
            return *kinds[i].noise;
    return of_contention;
}
