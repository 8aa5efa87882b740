#include "tests/support/vm.h"

#include "common/text/text.h"

void vm_need()
{
    if (!getenv("VM_INITRAMFS"))
        cr_skip_test("it needs the emulated machine of `make test-vm`");
}

void vm_build_program(const char *output, const char *source, const char *flags)
{
    vm_need();
    run_ok("aarch64-linux-gnu-%s -O2 -g -pthread -D_GNU_SOURCE -I\"$SRC\" -o '%s' "
           "\"$SRC/tests/programs/%s\" %s",
           text_ends_with(source, ".cc") ? "g++" : "gcc", output, source, flags);
}

static const char *boot(const char *cpu, const char *script)
{
    vm_need();
    write_file("vm.script", script, strlen(script));
    run_ok("\"$SRC/tests/vm/boot.sh\" \"$VM_KERNEL\" \"$VM_INITRAMFS\" -cpu %s", cpu);
    struct outcome outcome = run("cat vm.out; cat vm.err >&2; exit $(cat vm.status)");
    cr_assert_eq(outcome.status, 0, "`%s` ended with %d:\n%.4000s%.4000s", script, outcome.status,
                 outcome.out, outcome.err);
    return outcome.out;
}

const char *vm_run_ok(const char *format, ...)
{
    return boot("cortex-a76", keep(TEXT_OF_ARGUMENTS(format)));
}

const char *vm_run_ok_with_pointer_authentication(const char *format, ...)
{
    return boot("max,pauth-impdef=on", keep(TEXT_OF_ARGUMENTS(format)));
}
