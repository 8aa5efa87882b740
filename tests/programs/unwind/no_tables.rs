//! For a build with frame pointers and no unwind tables.

// std::hint::black_box is newer than Debian 12's compiler.
#[inline(always)]
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

#[inline(never)]
#[no_mangle]
fn spin() -> u64 {
    (0..100_000_000).fold(0, |sum, turn| black_box(sum ^ turn))
}

#[inline(never)]
#[no_mangle]
fn middle() -> u64 {
    black_box(spin()) + 1
}

#[inline(never)]
#[no_mangle]
fn outer() -> ! {
    black_box(middle());
    std::process::exit(0)
}

fn main() {
    outer()
}
