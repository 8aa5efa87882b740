/* The demo. Its right profile: solve 50%, parse 30%, render 20%, all under main. */
#include <stdio.h>

enum {
    ROUNDS = 100,
    STEPS_PER_SHARE = 50000
};

/* The same work wherever it is inlined. */
static inline __attribute__((always_inline)) unsigned long churn(unsigned long state, long share)
{
    for (long step = 0; step < share * STEPS_PER_SHARE; step++)
        state = (state ^ state >> 29) * 6364136223846793005UL + 1;
    return state;
}

static __attribute__((noinline)) unsigned long parse(unsigned long state)
{
    return churn(state, 30);
}

static __attribute__((noinline)) unsigned long solve(unsigned long state)
{
    return churn(state, 50);
}

static __attribute__((noinline)) unsigned long render(unsigned long state)
{
    return churn(state, 20);
}

int main()
{
    unsigned long state = 1;
    for (int round = 0; round < ROUNDS; round++)
        state = render(solve(parse(state)));
    printf("result %lx\n", state);
    return 0;
}
