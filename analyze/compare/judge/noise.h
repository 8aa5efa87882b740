/* How much runs of the same code differ, where the traces themselves cannot tell. */
#pragma once

#include "common/base.h"

/* Standard deviations for one run. */
struct noise {
    double machine; /* of the logarithm of a factor that all functions share */
    /* What is a share p of the total varies on its own by uneven x sqrt(p) of the total. */
    double uneven;
    double system; /* the most by which the system's part varies, as a share of the total */
};

struct noise noise_of_event(const char *event);
/* The standard deviation of this much of the system's part. */
double noise_of_system(struct noise noise, double system, double total);
/* Threads wait for each other, so what the system does to some reaches the rest. */
struct noise noise_with_system(struct noise noise, double system, double total);
