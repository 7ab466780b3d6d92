//! The least that uses tasks and time.

#![no_std]
#![no_main]

use core::time::Duration;

use wal_qemu::{board, run};

#[unsafe(no_mangle)]
extern "C" fn main() -> ! {
    run(async {
        let answer = tokaido::spawn(async {
            tokaido::time::sleep(Duration::from_millis(10)).await;
            42
        });
        assert_eq!(answer.await.ok(), Some(42));
        board::print(format_args!("hello from a task"));
    })
}
