/*
 * Usage: scenes NAME
 * Spends its time in one place that is hard to unwind. Link it with tour_library.c.
 */
#include "tests/programs/spin.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#ifndef MS
#define MS 60
#endif
#define REPEAT_MS(ms)                                                                              \
    FOR_CPU_MS (ms)                                                                                \
        for (int turn_ = 0; turn_ < 5000; turn_++)

void empty(void);
void bare_assembly(void (*callback)(void));

KEEP static void use(void *memory)
{
    __asm__ volatile("" : : "r"(memory) : "memory");
}

KEEP static void spin(void)
{
    SPIN_MS(MS);
}

#define HOLDER(name, size, fills)                                                                  \
    KEEP static void name(void)                                                                    \
    {                                                                                              \
        char buffer[size];                                                                         \
        use((fills) ? memset(buffer, 1, size) : buffer);                                           \
        spin();                                                                                    \
    }

HOLDER(holds_16k, 16000, 1)
HOLDER(holds_60k, 60000, 1)
HOLDER(holds_1m, 1 << 20, 1)
HOLDER(untouched, 1 << 20, 0)

static bool is_present(const char *start, size_t size)
{
    uintptr_t page_size = getpagesize();
    unsigned char present = 1;
    for (uintptr_t at = (uintptr_t)start; at < (uintptr_t)start + size && present & 1;
         at += page_size)
        mincore((void *)(at & -page_size), 1, &present);
    return present & 1;
}

/* It never touches its buffer, and waits until the recorder has. */
KEEP static void gap(void)
{
    char buffer[40000];
    use(buffer);
    while (!is_present(buffer, sizeof buffer) && thread_cpu_ms() < 5000)
        SPIN_MS(1);
    spin();
}

KEEP static void recurse(int depth)
{
    char buffer[100];
    use(memset(buffer, 0, sizeof buffer));
    depth ? recurse(depth - 1) : spin();
    use(buffer);
}

KEEP static void first_root(void)
{
    recurse(300);
}

KEEP static void second_root(void)
{
    recurse(2000);
}

KEEP static void recursion(void)
{
    first_root();
    second_root();
}

KEEP static void stubs(void)
{
    REPEAT_MS(MS) empty();
}

KEEP static void clock_reads(void)
{
    struct timespec now;
    REPEAT_MS(MS) clock_gettime(CLOCK_MONOTONIC, &now);
}

KEEP static void assembly(void)
{
    REPEAT_MS(MS) bare_assembly(empty);
}

KEEP _Noreturn static void last_spin(void)
{
    spin();
    exit(0);
}

KEEP static void ends_with_call(void)
{
    last_spin();
}

KEEP static void handler(int number)
{
    (void)number;
    spin();
}

/* A signal at a function's first instruction shows a wrong minus 1. */
__attribute__((aligned(4096))) KEEP static void interrupted(void)
{
    __builtin_trap();
}

KEEP static void last_handler(int number)
{
    handler(number);
    _Exit(0);
}

KEEP static void signal_frame(void)
{
    sigaction(SIGILL, &(struct sigaction){.sa_handler = last_handler}, NULL);
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = last_handler}, NULL);
    interrupted();
}

KEEP static void other_stack(void)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGALRM);
}

static ucontext_t outer, inner;

KEEP static void work(void)
{
    for (int turn = 0; turn < 500; turn++)
        use(NULL);
}

KEEP static void coroutine(void)
{
    for (;;) {
        work();
        swapcontext(&inner, &outer);
    }
}

KEEP static void *return_address(void)
{
    return __builtin_return_address(0);
}

KEEP static void decoy(void **stack, size_t count)
{
    for (size_t i = 0; i < count; i++)
        stack[i] = i % 2 ? return_address() : (void *)decoy;
}

KEEP static void coroutines(void)
{
    static void *stack[4096];
    decoy(stack, sizeof stack / sizeof *stack);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&inner, coroutine, 0);
    REPEAT_MS(MS) swapcontext(&outer, &inner);
}

/* Two small functions that call their argument: with a frame record, and without. */
#if defined(__x86_64__)
static const uint8_t framed[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
static const uint8_t frameless[] = {0x53, 0xff, 0xd7, 0x5b, 0xc3};
#else
static const uint32_t framed[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
static const uint32_t frameless[] = {0xf81f0ffe, 0xd63f0000, 0xf84107fe, 0xd65f03c0};
#endif

KEEP static void run_generated(const void *code, size_t size)
{
    char *page =
        mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, size);
    __builtin___clear_cache(page, page + size);
    REPEAT_MS(MS)((void (*)(void (*)(void)))page)(empty);
}

KEEP static void jit(void)
{
    run_generated(framed, sizeof framed);
    run_generated(frameless, sizeof frameless);
    /* The code is read from the process when its samples are. */
    nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
}

#define SCENE(name) {#name, name}
static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {SCENE(holds_16k),    SCENE(holds_60k),   SCENE(holds_1m),
              SCENE(untouched),    SCENE(recursion),   SCENE(stubs),
              SCENE(clock_reads),  SCENE(assembly),    SCENE(ends_with_call),
              SCENE(signal_frame), SCENE(other_stack), SCENE(coroutines),
              SCENE(jit),          SCENE(gap)};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
