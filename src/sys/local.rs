//! Thread-locals on hot paths.

#![allow(unsafe_code)]

use std::thread::LocalKey;

/// Like `key.with(f)`. There a large `f` keeps the whole from being inlined, and the thread-local
/// is then found by a call through a pointer.
#[inline(always)]
pub(crate) fn with<T, R>(key: &'static LocalKey<T>, f: impl FnOnce(&T) -> R) -> R {
    let value = key.with(std::ptr::from_ref);
    // SAFETY: only this thread destroys the value, and not before `f` has returned. `f` cannot keep
    // the reference.
    f(unsafe { &*value })
}
