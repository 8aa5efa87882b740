#include "tests/support/vm.h"
#include "tests/unwind/stepping.h"

static void cross_build_tour(const char *compiler, const char *flags)
{
    vm_need();
    build_tour("tour", compiler, flags);
}

#define GCC "aarch64-linux-gnu-gcc"
#define CLANG "clang --target=aarch64-linux-gnu"
#define STEP_TOUR(options) STEPPER(options " ./tour")

Test(vm_stepping, gcc_with_lazy_binding)
{
    cross_build_tour(GCC, "");
    assert_steps(vm_run_ok(STEP_TOUR("")), 100);
}

Test(vm_stepping, lld_without_frame_pointers)
{
    cross_build_tour(CLANG, "-fuse-ld=lld -fomit-frame-pointer");
    assert_steps(vm_run_ok(STEP_TOUR("")), 100);
}

Test(vm_stepping, static_program)
{
    cross_build_tour(GCC, "-static -O0");
    assert_steps(vm_run_ok(STEP_TOUR("")), 100);
}

Test(vm_stepping, signed_return_addresses_and_mold)
{
    cross_build_tour(CLANG, "-fuse-ld=mold -mbranch-protection=pac-ret+leaf+bti -march=armv8.3-a");
    assert_steps(vm_run_ok_with_pointer_authentication(STEP_TOUR("")), 100);
}

Test(vm_stepping, no_tables)
{
    cross_build_tour(GCC, "-Wl,-z,now -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables "
                          "-mbranch-protection=standard");
    assert_steps(vm_run_ok_with_pointer_authentication(STEP_TOUR("")), 95);
}

Test(vm_stepping, the_kernels_chain_skips_no_frame)
{
    cross_build_tour(GCC, "-Wl,-z,now");
    assert_steps(vm_run_ok(STEP_TOUR("-s 128")), 30);
}
