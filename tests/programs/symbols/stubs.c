/* Calls through each kind of PLT stub. It needs no headers, so it builds for any CPU. */
int lazy_one(void), lazy_two(void), address_taken(void), call_all(void);
void *pointer(void);

static int chosen(void)
{
    return 1;
}

static __attribute__((used)) int (*resolve(void))(void)
{
    static int (*volatile choice)(void) = chosen; /* or Clang calls it without a stub */
    return choice;
}

__attribute__((visibility("hidden"), ifunc("resolve"))) int picked(void);

void *pointer(void)
{
    return address_taken;
}

int call_all(void)
{
    return lazy_one() + lazy_two() + address_taken() + picked();
}
