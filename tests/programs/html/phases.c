/* phases [MS]: parses on one thread, then solves on two, then naps. MS is spent in `leaf` at the
 * end. */
#define _GNU_SOURCE
#include "../spin.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

KEEP static void leaf(double ms)
{
    SPIN_MS(ms); /* the hot line */
}

KEEP static void parse(void)
{
    SPIN_MS(60);
    leaf(40);
}

KEEP static void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        leaf(80);
}

static inline __attribute__((always_inline)) void polish(void)
{
    SPIN_MS(50);
}

KEEP static void solve(void)
{
    descend(5);
    polish();
}

/* The tests give it a name full of markup. */
KEEP static void odd(void)
{
    SPIN_MS(30);
}

KEEP static void *help(void *unused)
{
    pthread_setname_np(pthread_self(), "<b>aide</b>&lt");
    leaf(40);
    odd();
    return unused;
}

KEEP static void nap(void)
{
    usleep(300000);
}

int main(int argc, char **argv)
{
    pthread_t helper;
    parse();
    pthread_create(&helper, NULL, help, NULL);
    solve();
    pthread_join(helper, NULL);
    nap();
    leaf(argc > 1 ? strtod(argv[1], NULL) : 0);
    return 0;
}
