/* Sleeps in a frame whose size only the frame pointer tells, over stale frames of a decoy. */
#include "../spin.h"

#include <alloca.h>
#include <unistd.h>

KEEP static void decoy(int depth)
{
    if (depth)
        decoy(depth - 1);
}

KEEP static void with_alloca(int size)
{
    __asm__ volatile("" : : "r"(alloca(size)));
    usleep(300000);
}

int main(void)
{
    usleep(1);
    decoy(200);
    with_alloca(1000);
}
