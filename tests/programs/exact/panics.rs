// Threads, and panics that unwind.
#[no_mangle]
#[inline(never)]
pub fn checked(value: u64) -> u64 {
    assert!(value % 10 != 0);
    value * 3
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let work = || -> u64 { (0..100).map(|i| std::panic::catch_unwind(|| checked(i)).unwrap_or(1)).sum() };
    let threads: Vec<_> = (0..3).map(|_| std::thread::spawn(work)).collect();
    println!("{}", threads.into_iter().map(|thread| thread.join().unwrap()).sum::<u64>());
}
