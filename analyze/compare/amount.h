/* Some samples, summed. */
#pragma once

struct amount {
    double weight;
    double variance; /* that sampling alone gives the weight */
    double system;   /* the part spent in the kernel or, of wall time, in waiting for a CPU */
    double samples;
};

static inline void amount_add(struct amount *to, const struct amount *more)
{
    to->weight += more->weight;
    to->variance += more->variance;
    to->system += more->system;
    to->samples += more->samples;
}

/* In another unit. */
static inline struct amount amount_scaled(struct amount amount, double factor)
{
    return (struct amount){amount.weight * factor, amount.variance * factor * factor,
                           amount.system * factor, amount.samples};
}
