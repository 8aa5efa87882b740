/*
 * Three steps of 50 ms of CPU time each, as several releases of one program: SLOWER triples
 * `encode`, INLINED puts its work into it, and SHIFTED moves every function.
 */
#include "../spin.h"

#ifdef INLINED
#define ENCODE_WORK inline __attribute__((always_inline))
#else
#define ENCODE_WORK KEEP
#endif
#ifdef SLOWER
#define ENCODE_MS 30
#else
#define ENCODE_MS 10
#endif

#ifdef SHIFTED
KEEP void padding(void)
{
    __asm__ volatile(".fill 4096");
}
#endif

static KEEP void parse_work(void)
{
    SPIN_MS(10);
}

static ENCODE_WORK void encode_work(void)
{
    SPIN_MS(ENCODE_MS);
}

static KEEP void send_work(void)
{
    SPIN_MS(10);
}

KEEP void parse(void)
{
    parse_work();
}

KEEP void encode(void)
{
    encode_work();
}

KEEP void transmit(void)
{
    send_work();
}

int main(void)
{
    for (int round = 0; round < 5; round++) {
        parse();
        encode();
        transmit();
    }
    return 0;
}
