/* hot() spends its time in step(), inlined through mix(). Tests find lines by their comments. */
#include <stdlib.h>

unsigned long other(unsigned long state);

static inline __attribute__((always_inline)) unsigned long step(unsigned long state)
{
    return state / (state % 1009 + 1) * 6364136223846793005UL + 1; /* divides */
}

static inline __attribute__((always_inline)) unsigned long mix(unsigned long state)
{
    if (__builtin_expect(!state, 0))
        abort();
    return step(state) | 2; /* calls step */
}

static __attribute__((noinline)) unsigned long hot(unsigned long state, long turns)
{
    for (long turn = 0; turn < turns; turn++)
        state = mix(state); /* calls mix */
    return other(state);
}

int main(int argc, char **argv)
{
    return hot(argc, argc > 1 ? strtol(argv[1], NULL, 10) : 1) == 7;
}
