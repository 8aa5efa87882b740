/* Touches a known number of fresh pages in each kind of memory, each from a function of its own. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define PAGE 4096
#define TOUCHER(name, pages)                                                                       \
    static __attribute__((noinline)) void name(volatile char *memory)                              \
    {                                                                                              \
        for (int page = (pages) - 1; page >= 0; page--)                                            \
            memory[(size_t)page * PAGE] = 1;                                                       \
    }

TOUCHER(touch_table, 400)
TOUCHER(touch_mapping, 300)
TOUCHER(touch_heap, 200)
TOUCHER(touch_stack, 100)

static char table[400 * PAGE] __attribute__((aligned(PAGE)));
static sigjmp_buf recovery;

static void *run_thread(void *unused)
{
    char room[102 * PAGE];
    touch_stack(room);
    return unused;
}

static void recover(int signal)
{
    siglongjmp(recovery, signal);
}

static __attribute__((noinline)) void touch_forbidden(volatile char *memory)
{
    *memory = 1;
}

int main(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    touch_table(table);
    touch_mapping(
        mmap(NULL, 300 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    touch_heap((char *)sbrk(202 * PAGE) + PAGE);
    pthread_t thread;
    pthread_create(&thread, NULL, run_thread, NULL);
    pthread_join(thread, NULL);

    char *forbidden = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, recover);
    for (volatile int i = 0; i < 7; i++)
        if (!sigsetjmp(recovery, 1))
            touch_forbidden(forbidden);
    /* Sent, so no exception. */
    if (!sigsetjmp(recovery, 1))
        raise(SIGSEGV);
    return 0;
}
