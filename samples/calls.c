/*
 * A program that call counts alone get wrong. `often` makes 99% of the calls of `work`, but
 * `seldom` causes 90% of its time.
 */
#include <stdio.h>

#ifndef TURNS
#define TURNS 20000
#endif
#define WHOLE __attribute__((noinline))

static volatile unsigned long sink;

WHOLE static void work(unsigned long turns)
{
    for (unsigned long turn = 0; turn < turns; turn++)
        sink = sink * 3 + turn;
}

WHOLE static void often()
{
    for (int call = 0; call < 990; call++)
        work(TURNS);
    sink++;
}

WHOLE static void seldom()
{
    for (int call = 0; call < 10; call++)
        work(TURNS * 891UL);
    sink++;
}

int main()
{
    often();
    seldom();
    printf("%lu\n", sink);
    return 0;
}
