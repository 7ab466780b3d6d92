//! tokaido on one core with no operating system: a heap, a clock, a host, and a pool.

#![no_std]

extern crate alloc;

pub mod board;
mod disk;
mod serial;

use core::mem::MaybeUninit;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;
use core::time::Duration;

use embedded_alloc::LlffHeap;
use tokaido::portable::{Host, Pool, ThreadSlot};

pub use disk::Disk;
pub use serial::Serial;

/// The heap. It allocates in a critical section, so an interrupt handler may use it.
#[global_allocator]
pub static HEAP: LlffHeap = LlffHeap::empty();

/// The one core, which is worker 0.
#[derive(Default)]
struct Core {
    unparked: AtomicBool,
    slot: ThreadSlot,
}

// SAFETY: there is no other core to send it to.
unsafe impl Send for Core {}

// SAFETY: there is one core, and `slot` keeps the slot from interrupt handlers.
unsafe impl Sync for Core {}

impl Host for Core {
    fn park(&self, _worker: usize, timeout: Option<Duration>) {
        // With interrupts masked, none can unpark us between the look and the doze.
        critical_section::with(|_| {
            if !self.unparked.swap(false, SeqCst) {
                board::doze(timeout);
            }
        });
    }

    fn unpark(&self, _worker: usize) {
        self.unparked.store(true, SeqCst);
    }

    fn slot(&self) -> Option<&ThreadSlot> {
        (!board::in_interrupt()).then_some(&self.slot)
    }
}

/// Sets the board up, runs `main`, and switches the board off. Call it once.
pub fn run(main: impl Future<Output = ()>) -> ! {
    const HEAP_SIZE: usize = 4 << 20;
    static mut MEMORY: [MaybeUninit<u8>; HEAP_SIZE] = [MaybeUninit::uninit(); HEAP_SIZE];
    // SAFETY: only the heap uses this memory, and `init` panics if it is called twice.
    unsafe { HEAP.init(&raw mut MEMORY as usize, HEAP_SIZE) };
    board::enable_interrupts();

    tokaido::time::set_clock(board::nanoseconds).expect("there is a clock already");
    let pool = Pool::new(1, Core::default());
    pool.install().expect("there is a pool already");
    pool.block_on(0, main);

    board::print(format_args!("ok"));
    board::power_off()
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    board::print(format_args!("{info}"));
    board::power_off()
}
