/*
 * A second unit. With --gc-sections, the lines of discarded() lie over real code, from address 0.
 */
#define TEN(text) text text text text text text text text text text

volatile unsigned long sink;

unsigned long other(unsigned long state);
void discarded(void);

static inline __attribute__((always_inline)) void keep(unsigned long state)
{
    if (state % 3)
        sink += state * state;
    else
        sink ^= state;
}

unsigned long other(unsigned long state)
{
    for (unsigned long turn = 0; turn < state % 8; turn++)
        keep(state + turn);
    return state;
}

#ifdef WITH_DISCARDED
void discarded(void)
{
    __asm__ volatile(TEN(TEN(TEN("nop; nop; nop; nop; nop; nop;"))));
    sink = 1;
}
#endif
