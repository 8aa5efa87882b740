#include "analyze/compare/judge/statistics.h"

#include <math.h>

/* Newton's method on the logarithm of the tail, which is concave, so it cannot go astray. */
static double normal_critical_value(double chance)
{
    double x = sqrt(-2 * log(chance));
    for (int step = 0; step < 5; step++) {
        double tail = erfc(x * M_SQRT1_2), density = M_2_SQRTPI * M_SQRT1_2 * exp(-x * x / 2);
        x += log(tail / chance) * tail / density;
    }
    return x;
}

/* Wallace's normalizing transformation, solved for t. With little freedom it is a few % high. */
double statistics_critical_value(double chance, double freedom)
{
    double z = normal_critical_value(chance);
    if (freedom > 1e6)
        return z;
    double scaled = z * (8 * freedom + 3) / (8 * freedom + 1);
    return sqrt(freedom * expm1(squared(scaled) / freedom));
}

static int compare_reals(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

double statistics_quantile(real_array *values, double fraction)
{
    ARRAY_SORT(values, compare_reals);
    if (!values->count)
        return 0;
    double position = fraction * (double)(values->count - 1);
    size_t below = (size_t)position, above = MIN(below + 1, values->count - 1);
    return values->items[below] +
           (position - (double)below) * (values->items[above] - values->items[below]);
}
