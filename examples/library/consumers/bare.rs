//! A Linux program without std. It has a panic handler of its own, so it would not build with std.

#![no_std]
#![no_main]

extern crate alloc;

#[allow(dead_code)]
#[path = "../../no-std/linux/src/host.rs"]
mod host;
#[allow(dead_code)]
#[path = "../../no-std/linux/src/support.rs"]
mod support;

use core::ffi::{c_char, c_int};
use core::time::Duration;

use tokaido::portable::Pool;
use tokaido::sync::mpsc::Receiver;
use tokaido::time::Instant;

#[unsafe(no_mangle)]
extern "C" fn main(_: c_int, _: *const *const c_char) -> c_int {
    tokaido::time::set_clock(support::nanoseconds).expect("there is a clock already");
    let pool = Pool::new(1, host::Threads::new());
    pool.install().expect("there is a pool already");

    let (start, pause) = (Instant::now(), Duration::from_millis(2));
    pool.block_on(0, async {
        let mut values: Receiver<u32> = pacer::pace(1..=3, pause);
        while let Some(value) = values.recv().await {
            assert!(start.elapsed() >= value * pause);
            support::print(format_args!("{value}"));
        }
    });
    0
}
