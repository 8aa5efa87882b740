/* Runs 30 million instructions in heavy and 10 million in light, on aarch64. */

#define STEPS(name, count)                                                                         \
    static __attribute__((noinline)) void name(void)                                               \
    {                                                                                              \
        long left = (count) / 2;                                                                   \
        __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(left) : : "cc");                      \
    }

#ifdef __aarch64__
STEPS(heavy, 30000000)
STEPS(light, 10000000)

int main(void)
{
    heavy();
    light();
    return 0;
}
#endif
