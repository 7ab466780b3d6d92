//! What std would have supplied: a heap, a lock, threads, a clock, output and a panic handler.

use alloc::boxed::Box;
use core::alloc::{GlobalAlloc, Layout};
use core::ffi::c_void;
use core::{fmt, ptr};

// Rust's prebuilt `alloc` refers to the unwinder, though nothing here unwinds.
#[link(name = "c")]
#[link(name = "gcc_s")]
unsafe extern "C" {}

#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    print(format_args!("{info}"));
    // SAFETY: it ends the process.
    unsafe { libc::_exit(101) }
}

pub fn print(line: fmt::Arguments<'_>) {
    struct Output;

    impl fmt::Write for Output {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            // SAFETY: the pointer and the length are those of `text`.
            let written = unsafe { libc::write(1, text.as_ptr().cast(), text.len()) };
            if written == text.len() as isize { Ok(()) } else { Err(fmt::Error) }
        }
    }

    let _ = fmt::write(&mut Output, format_args!("{line}\n"));
}

struct Malloc;

#[global_allocator]
static HEAP: Malloc = Malloc;

// SAFETY: libc's allocator is thread-safe, and `memalign` honours any power of two.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: it has no precondition.
        unsafe { libc::memalign(layout.align(), layout.size()).cast() }
    }

    unsafe fn dealloc(&self, memory: *mut u8, _: Layout) {
        // SAFETY: the caller got it from `alloc`.
        unsafe { libc::free(memory.cast()) }
    }
}

/// Critical sections nest, so their lock is a recursive one.
struct OneLock;

static mut LOCK: libc::pthread_mutex_t = libc::PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

critical_section::set_impl!(OneLock);

// SAFETY: the mutex admits one thread at a time, and orders memory.
unsafe impl critical_section::Impl for OneLock {
    unsafe fn acquire() -> bool {
        // SAFETY: the mutex is initialised, and never moves.
        unsafe { libc::pthread_mutex_lock(&raw mut LOCK) == 0 }
    }

    unsafe fn release(_: bool) {
        // SAFETY: the caller has acquired it.
        unsafe { libc::pthread_mutex_unlock(&raw mut LOCK) };
    }
}

/// Monotonic nanoseconds.
pub fn nanoseconds() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only to `now`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// Blocks the thread, and not just the task, until `condition` holds.
pub fn block_until(condition: impl Fn() -> bool) {
    while !condition() {
        // SAFETY: it has no precondition.
        unsafe { libc::usleep(100) };
    }
}

pub struct Thread(libc::pthread_t);

impl Thread {
    pub fn spawn<F: FnOnce() + Send + 'static>(body: F) -> Self {
        extern "C" fn start<F: FnOnce()>(body: *mut c_void) -> *mut c_void {
            // SAFETY: `spawn` gave up this box.
            let body = unsafe { Box::from_raw(body.cast::<F>()) };
            body();
            ptr::null_mut()
        }

        let (mut id, body) = (0, Box::into_raw(Box::new(body)));
        // SAFETY: the closure may go to another thread, and `start` takes it as what it is.
        let code = unsafe { libc::pthread_create(&mut id, ptr::null(), start::<F>, body.cast()) };
        assert_eq!(code, 0, "cannot start a thread");
        Self(id)
    }

    pub fn join(self) {
        // SAFETY: the thread has been neither joined nor detached.
        unsafe { libc::pthread_join(self.0, ptr::null_mut()) };
    }
}

/// A number that tells this thread from the others.
pub fn thread_id() -> libc::pthread_t {
    // SAFETY: it has no precondition.
    unsafe { libc::pthread_self() }
}
