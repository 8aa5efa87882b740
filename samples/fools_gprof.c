/*
 * Both callers call apply equally often, so gprof gives each half of what lies under it. In truth
 * full_audit has 90% of the run, all in verify, and quick_look has 10%, all in skim.
 */
#include <stdio.h>

#define SEPARATE __attribute__((noinline))

enum {
    CALLS = 100,
    STEPS_PER_SHARE = 50000
};

static inline __attribute__((always_inline)) unsigned long churn(unsigned long state, long share)
{
    for (long step = 0; step < share * STEPS_PER_SHARE; step++)
        state = (state ^ state >> 29) * 6364136223846793005UL + 1;
    return state;
}

SEPARATE static unsigned long verify(unsigned long state)
{
    return churn(state, 90);
}

SEPARATE static unsigned long skim(unsigned long state)
{
    return churn(state, 10);
}

/* Here and below, the addition keeps the call from becoming a jump. */
SEPARATE static unsigned long apply(unsigned long (*step)(unsigned long), unsigned long state)
{
    return step(state) + 1;
}

SEPARATE static unsigned long full_audit(unsigned long state)
{
    return apply(verify, state) + 1;
}

SEPARATE static unsigned long quick_look(unsigned long state)
{
    return apply(skim, state) + 1;
}

int main()
{
    unsigned long state = 1;
    for (int call = 0; call < CALLS; call++)
        state = quick_look(full_audit(state));
    printf("result %lx\n", state);
    return 0;
}
