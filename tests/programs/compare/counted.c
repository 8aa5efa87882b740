/* Makes CALLS calls that each touch 10 pages. With more than 1,000 it also sleeps for a second. */
#include "../spin.h"

#include <sys/mman.h>
#include <unistd.h>

#ifndef CALLS
#define CALLS 1000
#endif

static KEEP void touch(void)
{
    const size_t page = sysconf(_SC_PAGESIZE);
    volatile char *pages =
        mmap(NULL, 10 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 10; i++)
        pages[i * page] = 1;
    munmap((void *)pages, 10 * page);
}

static KEEP void wait_longer(void)
{
    sleep(1);
}

int main(void)
{
    for (int call = 0; call < CALLS; call++)
        touch();
    if (CALLS > 1000)
        wait_longer();
    return 0;
}
