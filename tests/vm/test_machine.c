#include "tests/support/vm.h"

Test(vm_machine, has_a_pmu_and_an_ordinary_user_and_returns_files)
{
    write_file("question", "6 7", 3);
    const char *out = vm_run_ok("uname -m; ls /sys/bus/event_source/devices; su user -c 'id -u'\n"
                                "read -r a b <question || echo $((a * b)) >answer");
    assert_contains(out, "aarch64\n");
    assert_contains(out, "armv8_");
    assert_contains(out, "\n1000\n");
    cr_assert_str_eq(run_ok("cat answer"), "42\n");
}
