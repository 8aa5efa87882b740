#include "analyze/compare/judge/noise.h"

#include <math.h>
#include <string.h>

/*
 * The figures for time are those of a busy virtual machine. In one, the first touch of a page can
 * cost a fault in the host, so the kernel's time varies far more than the program's.
 */
static const struct noise of_time = {0.06, 0.018, 0.012};
/* On a busy machine, the wait for a CPU can be any part of it. */
static const struct noise of_wall_time = {0.06, 0.018, 1};
/* The program's own work decides these, whatever else the machine does. */
static const struct noise of_work = {0.005, 0.003, 0.003};
/* Misses and stalls follow the neighbours more than time does. */
static const struct noise of_contention = {0.15, 0.05, 0.03};
static const struct noise of_scheduling = {1, 0.2, 0};

struct noise noise_of_event(const char *event)
{
    static const struct {
        const char *word;
        const struct noise *noise;
    } kinds[] = {
        {"switch", &of_scheduling}, {"migration", &of_scheduling}, {"wall", &of_wall_time},
        {"mis", &of_contention},    {"stall", &of_contention},     {"major", &of_contention},
        {"clock", &of_time},        {"cycles", &of_time},          {"clk", &of_time},
        {"inst", &of_work},         {"branch", &of_work},          {"faults", &of_work},
    };
    for (size_t i = 0; i < LENGTH_OF(kinds); i++)
        if (strcasestr(event, kinds[i].word))
            return *kinds[i].noise;
    return of_contention;
}

double noise_of_system(struct noise noise, double system, double total)
{
    return MIN(0.5 * system, noise.system * total);
}

struct noise noise_with_system(struct noise noise, double system, double total)
{
    double share = total ? noise_of_system(noise, system, total) / total : 0;
    return (struct noise){hypot(noise.machine, share), hypot(noise.uneven, share / 4),
                          noise.system};
}
