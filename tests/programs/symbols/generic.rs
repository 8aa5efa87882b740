// Generic code whose names are long in either of Rust's manglings.
struct Wrap<T>(T);

#[inline(never)]
fn measure<T>(value: &T, turns: usize) -> usize {
    (0..turns).map(|turn| unsafe { std::ptr::read_volatile(&turn) } % 7).sum::<usize>() + std::mem::size_of_val(value)
}

fn main() {
    let nested = Wrap(vec![Some(Wrap((1u8, Box::new([Wrap("a"), Wrap("b")]))))]);
    println!("{}", measure(&nested, std::env::args().count()));
}
