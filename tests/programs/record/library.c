/* Built twice, with -DNAME, as libraries of one size. */
#include "tests/programs/spin.h"

#ifndef NAME
#define NAME in_a
#endif

KEEP void NAME(long ms)
{
    SPIN_MS(ms);
}
KEEP void entry(long ms)
{
    NAME(ms);
}
