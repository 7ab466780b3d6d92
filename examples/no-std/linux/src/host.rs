//! The pool's host: a futex to park each worker on, and a thread-specific key to find its slot.

use alloc::boxed::Box;
use core::ptr;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::SeqCst;
use core::time::Duration;

use tokaido::portable::{Host, ThreadSlot};

pub const WORKERS: usize = 4;

pub struct Threads {
    /// For each worker, 1 if it has been unparked since it last parked.
    tokens: [AtomicU32; WORKERS],
    key: libc::pthread_key_t,
}

impl Threads {
    pub fn new() -> Self {
        let mut key = 0;
        // SAFETY: it writes only to `key`.
        assert_eq!(unsafe { libc::pthread_key_create(&mut key, None) }, 0);
        Self { tokens: Default::default(), key }
    }
}

fn futex(word: &AtomicU32, operation: i32, value: u32, timeout: Option<&libc::timespec>) {
    let timeout = timeout.map_or(ptr::null(), ptr::from_ref);
    // SAFETY: both pointers come from references, and the kernel only reads them.
    unsafe {
        libc::syscall(
            libc::SYS_futex,
            word.as_ptr(),
            operation | libc::FUTEX_PRIVATE_FLAG,
            value,
            timeout,
        )
    };
}

impl Host for Threads {
    fn park(&self, worker: usize, timeout: Option<Duration>) {
        let timeout = timeout.map(|timeout| libc::timespec {
            tv_sec: timeout.as_secs().try_into().unwrap_or(libc::time_t::MAX),
            tv_nsec: timeout.subsec_nanos() as _,
        });
        // It waits only while the token is 0.
        futex(&self.tokens[worker], libc::FUTEX_WAIT, 0, timeout.as_ref());
        self.tokens[worker].swap(0, SeqCst);
    }

    fn unpark(&self, worker: usize) {
        if self.tokens[worker].swap(1, SeqCst) == 0 {
            futex(&self.tokens[worker], libc::FUTEX_WAKE, 1, None);
        }
    }

    fn slot(&self) -> Option<&ThreadSlot> {
        // SAFETY: the key is ours, and holds null or a slot that this thread has leaked.
        unsafe {
            if libc::pthread_getspecific(self.key).is_null() {
                libc::pthread_setspecific(
                    self.key,
                    Box::into_raw(Box::<ThreadSlot>::default()).cast(),
                );
            }
            libc::pthread_getspecific(self.key).cast::<ThreadSlot>().as_ref()
        }
    }
}
