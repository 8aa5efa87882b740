/* Three of seven calls lie in a user region. */
#include "../../../record/regions/calrec_regions.h"

static volatile int sink;

__attribute__((noinline)) static void counted(void)
{
    sink++;
}

int main(void)
{
    for (int turn = 0; turn < 3; turn++) {
        counted();
        CALIPER_PMU_ENABLE();
        counted();
        CALIPER_PMU_DISABLE();
    }
    counted();
    return getenv("LD_AUDIT") != NULL;
}
