/* What frozen traces are recorded from: computing, page faults, a contended lock and a sleep. */
#include "../programs/spin.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile char pages[1024][4096];
static volatile unsigned long sink;

static KEEP void hash(unsigned long rounds)
{
    for (unsigned long round = 0; round < rounds; round++)
        sink = sink * 31 + round;
}

static KEEP void touch_pages()
{
    for (int page = 0; page < 1024; page++)
        pages[page][0] = 1;
}

static KEEP void never_called()
{
    abort();
}

static KEEP void *update_ledger(void *unused)
{
    for (int turn = 0; turn < 3; turn++) {
        pthread_mutex_lock(&ledger_lock);
        hash(5000000);
        usleep(30000);
        pthread_mutex_unlock(&ledger_lock);
    }
    return unused;
}

int main()
{
    pthread_t other;
    touch_pages();
    if (pthread_create(&other, nullptr, update_ledger, nullptr))
        never_called();
    update_ledger(nullptr);
    pthread_join(other, nullptr);
    for (int call = 0; call < 100; call++)
        hash(200000);
    return 0;
}
