/* Visits every kind of frame in few instructions, for the stepper. Link it with tour_library.c. */
#include "tests/programs/spin.h"

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

void library_call(void (*callback)(void));
void bare_assembly(void (*callback)(void));

static volatile int sink = 3;
static __thread int own;

KEEP static void leaf(void)
{
    sink += own++;
}

KEEP static void use(void *memory)
{
    __asm__ volatile("" : : "r"(memory) : "memory");
}

KEEP static int saves_registers(int depth)
{
    int a = sink, b = sink, c = sink, d = sink, e = sink, f = sink;
    if (depth == 0)
        return 0;
    library_call(leaf);
    return saves_registers(depth - 1) * a + b * sink + c * sink + d * sink + e * sink + f * sink;
}

KEEP static void grows(size_t size)
{
    use(alloca(size));
    saves_registers(2);
}

/* With GCC on x86-64, its frame address is an expression. */
KEEP static void realigns(size_t size, int b, int c, int d, int e, int f, int on_stack)
{
    _Alignas(64) char aligned[64];
    use(aligned);
    use(alloca(size + b + c + d + e + f + on_stack));
    grows(size);
}

KEEP static void large(void)
{
    char buffer[9000];
    use(buffer);
    realigns(100, 1, 2, 3, 4, 5, 6);
}

KEEP static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

KEEP static void through_libc(void)
{
    int numbers[] = {3, 1, 2};
    qsort(numbers, 3, sizeof *numbers, compare);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

KEEP static void on_inner_signal(int number)
{
    grows(number);
}

KEEP static void on_signal(int number)
{
    raise(number == SIGUSR1 ? SIGUSR2 : 0);
}

KEEP static void *in_thread(void *argument)
{
    grows(16);
    return argument;
}

KEEP _Noreturn static void finish(void)
{
    leaf();
    exit(0);
}

KEEP static void ends_with_call(void)
{
    finish();
}

int main(void)
{
    large();
    through_libc();
    bare_assembly(large);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_inner_signal}, NULL);
    raise(SIGUSR1);
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    ends_with_call();
}
