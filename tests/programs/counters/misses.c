/* Misses caches and TLBs in chase, mispredicts in guess, and does neither in idle. */
#include <stdint.h>
#include <sys/prctl.h>

#define SLOTS (1 << 24)

static uint32_t links[SLOTS];
static volatile uint32_t sink;

static __attribute__((noinline)) void chase(void)
{
    for (uint32_t i = 0, at = 0; i < 3000000; i++)
        sink = at = links[at];
}

static __attribute__((noinline)) void guess(void)
{
    for (uint64_t i = 0, state = 1; i < 30000000; i++) {
        state = state * 6364136223846793005 + 1;
        if (state >> 63)
            sink = 1;
    }
}

static __attribute__((noinline)) void idle(void)
{
    for (uint32_t i = 0; i < 50000000; i++)
        sink = i;
}

int main(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    for (uint32_t i = 0; i < SLOTS; i++)
        links[i] = (i * 1664525 + 1013904223) % SLOTS;
    chase();
    guess();
    idle();
    return 0;
}
