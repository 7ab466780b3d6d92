//! Running a function when the process exits.

#![allow(unsafe_code)]

/// Has `handler` called after `main` returns, while the other threads still run.
#[cfg(all(any(unix, windows), not(miri)))]
pub(crate) fn at_exit(handler: extern "C" fn()) {
    unsafe extern "C" {
        fn atexit(handler: extern "C" fn()) -> core::ffi::c_int;
    }
    // SAFETY: this is the C library's signature, and the handler lives as long as the program.
    unsafe { atexit(handler) };
}

/// Without threads, nothing can be left to wait for. Miri has no such call.
#[cfg(not(all(any(unix, windows), not(miri))))]
pub(crate) fn at_exit(_handler: extern "C" fn()) {}
