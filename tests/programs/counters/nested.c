/* Spends its time in main > outer > inner, and with -DRENAMED in a function of another name. */
#include "tests/programs/spin.h"

#ifdef RENAMED
#define inner renamed
#endif

static __attribute__((noinline)) void inner(void)
{
    SPIN_MS(40);
}

static __attribute__((noinline)) void outer(void)
{
    inner();
    __asm__ volatile("");
}

int main(void)
{
    outer();
    return 0;
}
