/* Spends its time in main > outer > inner, and with -DRENAMED in a function of another name. */
#ifdef RENAMED
#define inner renamed
#endif

static __attribute__((noinline)) void inner(void)
{
    for (volatile long i = 0; i < 60000000; i++)
        continue;
}

static __attribute__((noinline)) void outer(void)
{
    inner();
    __asm__ volatile("");
}

int main(void)
{
    outer();
    return 0;
}
