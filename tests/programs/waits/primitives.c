/* One thread waits on each kind of primitive, for the milliseconds given; then the program ends. */
#define _GNU_SOURCE
#include "../spin.h"
#include "asleep.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER, queue_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t *heap_lock, robust_lock, inheriting_lock;
pthread_cond_t queue_filled = PTHREAD_COND_INITIALIZER;
pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
pthread_barrier_t start_line;
sem_t free_slots;
int flag_word;
static int pipe_ends[2], client, epoll_fd, locked_file;
static pthread_t sleeper;

#define WAITER(name, ...)                                                                          \
    KEEP static void *name(void *unused)                                                           \
    {                                                                                              \
        char byte;                                                                                 \
        (void)(byte = 0, __VA_ARGS__);                                                             \
        return unused;                                                                             \
    }

WAITER(on_mutex, pthread_mutex_lock(&table_lock))
WAITER(on_heap_mutex, pthread_mutex_lock(heap_lock))
WAITER(on_robust_mutex, pthread_mutex_lock(&robust_lock))
WAITER(on_inheriting_mutex, pthread_mutex_lock(&inheriting_lock))
WAITER(on_condition, pthread_mutex_lock(&queue_lock), pthread_cond_wait(&queue_filled, &queue_lock))
WAITER(on_read_lock, pthread_rwlock_rdlock(&index_lock))
WAITER(on_write_lock, pthread_rwlock_wrlock(&index_lock))
WAITER(on_semaphore, sem_wait(&free_slots))
WAITER(on_barrier, pthread_barrier_wait(&start_line))
WAITER(on_join, pthread_join(sleeper, NULL))
WAITER(on_futex, syscall(SYS_futex, &flag_word, FUTEX_WAIT_PRIVATE, 0, NULL))
WAITER(on_pipe, !read(pipe_ends[0], &byte, 1))
WAITER(on_socket, recv(client, &byte, 1, 0))
WAITER(on_file, flock(locked_file, LOCK_EX))
WAITER(on_poll, poll((struct pollfd[]){{pipe_ends[0], POLLIN}, {client, POLLIN}}, 2, -1))
WAITER(on_epoll, epoll_wait(epoll_fd, &(struct epoll_event){0}, 1, -1))
WAITER(asleep, sleep(1000))
WAITER(asleep_in_poll, poll(NULL, 0, 1000000))

static int connect_to_self(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    client = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
        getsockname(listener, (void *)&address, &size) || connect(client, (void *)&address, size))
        abort();
    return ntohs(address.sin_port);
}

static void make_locks(void)
{
    pthread_mutexattr_t robust, inheriting;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust_lock, &robust);
    pthread_mutexattr_init(&inheriting);
    pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&inheriting_lock, &inheriting);
    pthread_mutex_init(heap_lock = malloc(sizeof(pthread_mutex_t)), NULL);
    pthread_barrier_init(&start_line, NULL, 2);
    sem_init(&free_slots, 0, 0);
}

KEEP static void hold_everything(int milliseconds)
{
    await_the_others();
    usleep(1000 * milliseconds);
}

int main(int argc, char **argv)
{
    void *(*waiters[])(void *) = {
        on_mutex,      on_heap_mutex, on_robust_mutex, on_inheriting_mutex,
        on_condition,  on_read_lock,  on_write_lock,   on_semaphore,
        on_barrier,    on_join,       on_futex,        on_pipe,
        on_socket,     on_file,       on_poll,         on_epoll,
        asleep_in_poll};
    make_locks();
    int port = connect_to_self();
    flock(open("spool.lock", O_CREAT | O_RDONLY, 0666), LOCK_EX);
    locked_file = open("spool.lock", O_RDONLY);
    epoll_fd = epoll_create1(0);
    if (argc < 2 || pipe(pipe_ends) ||
        epoll_ctl(epoll_fd, EPOLL_CTL_ADD, client, &(struct epoll_event){EPOLLIN}))
        abort();
    pthread_mutex_lock(&table_lock);
    pthread_mutex_lock(heap_lock);
    pthread_mutex_lock(&robust_lock);
    pthread_mutex_lock(&inheriting_lock);
    pthread_rwlock_wrlock(&index_lock);
    pthread_create(&sleeper, NULL, asleep, NULL);
    for (size_t i = 0; i < sizeof waiters / sizeof *waiters; i++)
        pthread_create(&(pthread_t){0}, NULL, waiters[i], NULL);
    printf("%p %d\n", (void *)heap_lock, port);
    fflush(stdout);
    hold_everything(atoi(argv[1]));
    _exit(0);
}
