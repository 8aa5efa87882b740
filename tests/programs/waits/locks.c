/* Scenes with mutexes: busy, deadlock, timed or retake. The second argument is milliseconds. */
#define _GNU_SOURCE
#include "../spin.h"
#include "asleep.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER, second_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t wake_up = PTHREAD_COND_INITIALIZER;
struct {
    char padding[64];
    pthread_mutex_t lock;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both_hold;
static int is_timed;

KEEP static void inside_lock(void)
{
    SPIN_MS(20);
}

KEEP static void outside_lock(void)
{
    SPIN_MS(20);
}

KEEP static void *hog(void *unused)
{
    for (pthread_setname_np(pthread_self(), "hog");; outside_lock()) {
        pthread_mutex_lock(&cache.lock);
        inside_lock();
        pthread_mutex_unlock(&cache.lock);
    }
    return unused;
}

KEEP static void *victim(void *unused)
{
    for (;; usleep(1000)) {
        pthread_mutex_lock(&cache.lock);
        pthread_mutex_unlock(&cache.lock);
    }
    return unused;
}

KEEP static void take_both(pthread_mutex_t *one, pthread_mutex_t *other)
{
    pthread_mutex_lock(one);
    pthread_barrier_wait(&both_hold);
    if (is_timed)
        pthread_mutex_timedlock(other, &(struct timespec){time(NULL) + 1000});
    else
        pthread_mutex_lock(other);
}

KEEP static void *forwards(void *unused)
{
    take_both(&first_lock, &second_lock);
    return unused;
}

KEEP static void *backwards(void *unused)
{
    take_both(&second_lock, &first_lock);
    return unused;
}

/* It waits for the cycle, and is no part of it. */
KEEP static void *bystander(void *unused)
{
    pthread_barrier_wait(&both_hold);
    pthread_mutex_lock(&first_lock);
    return unused;
}

KEEP static void *woken(void *unused)
{
    pthread_mutex_lock(&first_lock);
    pthread_barrier_wait(&both_hold);
    pthread_cond_wait(&wake_up, &first_lock);
    return unused;
}

static void start(void *(*routine)(void *))
{
    pthread_create(&(pthread_t){0}, NULL, routine, NULL);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    pthread_barrier_init(&both_hold, NULL, strcmp(argv[1], "retake") == 0 ? 2 : 3);
    is_timed = strcmp(argv[1], "timed") == 0;
    if (strcmp(argv[1], "busy") == 0) {
        start(hog);
        start(victim);
    } else if (strcmp(argv[1], "retake") == 0) {
        start(woken);
        pthread_barrier_wait(&both_hold);
        pthread_mutex_lock(&first_lock);
        pthread_cond_signal(&wake_up);
    } else {
        start(forwards);
        start(backwards);
        start(bystander);
        await_the_others();
    }
    puts("ready");
    fflush(stdout);
    usleep(1000 * atoi(argv[2]));
    _exit(0);
}
