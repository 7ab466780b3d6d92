//! Commits the bug that its argument names, so that `sanitize.py` can see a sanitizer find it.

use std::hint::black_box;

static mut SHARED: u64 = 0;

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("use-after-free") => {
            let freed = Box::into_raw(Box::new(7));
            drop(unsafe { Box::from_raw(freed) });
            black_box(unsafe { freed.read_volatile() });
        }
        Some("leak") => (0..100).for_each(|_| std::mem::forget(black_box(vec![7u8; 100]))),
        Some("race") => {
            let other = std::thread::spawn(|| unsafe { SHARED += 1 });
            std::thread::sleep(std::time::Duration::from_millis(50));
            unsafe { SHARED += 1 };
            other.join().unwrap();
        }
        _ => panic!("name a bug"),
    }
}
