/* A library with code that runs while it is loaded. -DTLS_BYTES gives it static TLS. */
#include "tests/programs/spin.h"

#ifdef TLS_BYTES
static __thread volatile char own[TLS_BYTES] __attribute__((tls_model("initial-exec")));
#else
static volatile char own[1];
#endif

KEEP static void chosen(void)
{
    own[0]++;
}

KEEP static void (*choose(void))(void)
{
    return chosen;
}

static void indirect(void) __attribute__((ifunc("choose")));

__attribute__((constructor)) KEEP static void on_load(void)
{
    indirect();
}

void plugin_entry(long (*callback)(long), int times);
KEEP void plugin_entry(long (*callback)(long), int times)
{
    while (times--)
        callback(times);
}
