//! A signal by which somebody outside asks for the list of tasks, and the mask of the thread that
//! answers.
//!
//! The handler only sets a flag. So it needs no reactor and no descriptor, and it goes on working in
//! a child of `fork`.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// The numbers of `SIGUSR1`, `SIGUSR2` and `SIG_SETMASK`. They are ours because a build with only
/// `rt` has no `libc`.
const NUMBERS: [c_int; 3] = if !cfg!(any(target_os = "android", target_os = "linux")) {
    [30, 31, 3]
} else if cfg!(any(target_arch = "sparc", target_arch = "sparc64")) {
    [30, 31, 4]
} else if cfg!(any(
    target_arch = "mips",
    target_arch = "mips32r6",
    target_arch = "mips64",
    target_arch = "mips64r6"
)) {
    [16, 17, 3]
} else {
    [10, 12, 2]
};

static HAS_COME: AtomicBool = AtomicBool::new(false);

/// The number of the signal `name`, in capitals and without `SIG`, if it is one that may be used.
pub(crate) fn number(name: &str) -> Option<c_int> {
    match name {
        "HUP" => Some(1),
        "QUIT" => Some(3),
        "USR1" => Some(NUMBERS[0]),
        "USR2" => Some(NUMBERS[1]),
        _ => None,
    }
}

/// Whether the signal has come since the last call.
pub(crate) fn take() -> bool {
    HAS_COME.swap(false, Relaxed)
}

/// Handles `signal` for the life of the process, beside the handlers that it has or will have.
#[cfg(feature = "signal")]
pub(crate) fn listen(signal: c_int) -> io::Result<()> {
    // SAFETY: an atomic store is async-signal-safe.
    unsafe { signal_hook_registry::register(signal, || HAS_COME.store(true, Relaxed)) }.map(drop)
}

#[cfg(not(feature = "signal"))]
pub(crate) use self::listen_alone as listen;

/// Handles the signal for the life of the process, unless it has a handler.
#[cfg(any(all(test, not(miri), not(loom)), not(feature = "signal")))]
pub(crate) fn listen_alone(number: c_int) -> io::Result<()> {
    const IGNORED: usize = 1;
    const FAILED: usize = usize::MAX;

    /// Has room for any system's `struct sigaction`, whose fields are not needed.
    type Action = [u64; 32];

    unsafe extern "C" {
        fn signal(number: c_int, handler: extern "C" fn(c_int)) -> usize;
        #[cfg_attr(target_os = "netbsd", link_name = "__sigaction14")]
        fn sigaction(number: c_int, new: *const Action, old: *mut Action) -> c_int;
    }

    extern "C" fn on_signal(_: c_int) {
        HAS_COME.store(true, Relaxed);
    }

    let mut earlier: Action = [0; 32];
    // SAFETY: these are the C library's signatures, `earlier` is only handed back as it was
    // filled, and an atomic store is async-signal-safe.
    unsafe {
        sigaction(number, std::ptr::null(), &mut earlier);
        match signal(number, on_signal) {
            0..=IGNORED => Ok(()),
            FAILED => Err(io::Error::last_os_error()),
            _ => {
                sigaction(number, &earlier, std::ptr::null_mut());
                Err(io::Error::other(
                    "the program handles that signal, and sharing it needs tokio's feature `signal`",
                ))
            }
        }
    }
}

/// The signals that a thread blocks. It has room for any system's `sigset_t`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Mask([u64; 16]);

unsafe extern "C" {
    #[cfg_attr(target_os = "netbsd", link_name = "__sigfillset14")]
    fn sigfillset(mask: *mut Mask) -> c_int;
    fn pthread_sigmask(how: c_int, new: *const Mask, old: *mut Mask) -> c_int;
}

impl Mask {
    /// Blocks each signal on this thread, and returns the mask that it had.
    pub(crate) fn block_all() -> Self {
        let (mut all, mut old) = (Self::default(), Self::default());
        if !cfg!(miri) {
            // SAFETY: these are the C library's signatures, and the masks outlive the calls.
            unsafe {
                sigfillset(&mut all);
                pthread_sigmask(NUMBERS[2], &all, &mut old);
            }
        }
        old
    }

    /// Makes it this thread's.
    pub(crate) fn set(&self) {
        if !cfg!(miri) {
            // SAFETY: as above.
            unsafe { pthread_sigmask(NUMBERS[2], self, std::ptr::null_mut()) };
        }
    }
}

#[cfg(all(test, not(miri), not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn the_numbers_are_the_systems() {
        let numbers = [libc::SIGHUP, libc::SIGQUIT, libc::SIGUSR1, libc::SIGUSR2];
        assert_eq!(["HUP", "QUIT", "USR1", "USR2"].map(number), numbers.map(Some));
        assert_eq!(NUMBERS[2], libc::SIG_SETMASK);
        assert!(size_of::<Mask>() >= size_of::<libc::sigset_t>());
    }

    #[test]
    fn without_the_registry_a_free_signal_is_taken_and_a_handled_one_left_alone() {
        static IS_HANDLED: AtomicBool = AtomicBool::new(false);

        extern "C" fn theirs(_: c_int) {
            IS_HANDLED.store(true, Relaxed);
        }

        // SAFETY: the handlers only store, and neither signal does harm.
        unsafe {
            libc::signal(libc::SIGWINCH, theirs as *const () as libc::sighandler_t);
            assert!(listen_alone(libc::SIGWINCH).is_err());
            libc::raise(libc::SIGWINCH);
            assert!(IS_HANDLED.load(Relaxed) && !take());

            listen_alone(libc::SIGCONT).unwrap();
            for _ in 0..2 {
                libc::raise(libc::SIGCONT);
                assert!(take() && !take());
            }
        }
    }
}
