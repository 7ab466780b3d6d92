//! State that belongs to the whole process, and that a child of `fork` must not inherit.
//!
//! A child gets a copy of its parent's memory, but only the thread that forked. So in the child an
//! inherited lock may stay locked for ever, a queue has no thread to serve it, and work that is
//! queued would be done twice. A [`PerProcess`] value is left behind at a fork, and made afresh.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

/// How many forks lie between this process and the one that started the program.
static FORKS: AtomicUsize = AtomicUsize::new(0);

/// Tells a process from its ancestors, without a system call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Process(usize);

impl Process {
    pub(crate) fn current() -> Self {
        #[cfg(unix)]
        count_forks();
        Self(FORKS.load(Relaxed))
    }

    /// False in a child of `fork`, for a value that it has inherited.
    #[inline]
    pub(crate) fn is_current(self) -> bool {
        self.0 == FORKS.load(Relaxed)
    }
}

/// Has the C library report each later fork. Threads that race may each install a handler, which
/// does no harm, whereas a lock here could itself be inherited locked.
#[cfg(unix)]
fn count_forks() {
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::Release;

    type Handler = Option<extern "C" fn()>;

    unsafe extern "C" {
        fn pthread_atfork(prepare: Handler, parent: Handler, child: Handler) -> std::ffi::c_int;
    }

    extern "C" fn in_child() {
        FORKS.fetch_add(1, Relaxed);
    }

    static INSTALLED: AtomicBool = AtomicBool::new(false);

    // SAFETY: this is the C library's signature, and the handler is async-signal-safe.
    if !INSTALLED.load(Acquire) && unsafe { pthread_atfork(None, None, Some(in_child)) } == 0 {
        INSTALLED.store(true, Release);
    }
}

/// A `OnceLock` for a `static`, which is empty again in a child of `fork`.
///
/// No value is ever dropped: the parent's may have been half changed at the moment of the fork.
pub(crate) struct PerProcess<T> {
    /// Null, or a box that is never freed.
    slot: AtomicPtr<Slot<T>>,
    _value: PhantomData<OnceLock<T>>,
}

struct Slot<T> {
    owner: Process,
    value: OnceLock<T>,
}

impl<T> PerProcess<T> {
    pub(crate) const fn new() -> Self {
        Self { slot: AtomicPtr::new(ptr::null_mut()), _value: PhantomData }
    }

    /// The value, if this process has made it.
    #[inline]
    pub(crate) fn get(&self) -> Option<&T> {
        self.own_slot().ok()?.value.get()
    }

    /// The value, which the first call in each process makes while the others wait. If `make`
    /// panics, the next call tries again.
    #[inline]
    pub(crate) fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.own_slot().unwrap_or_else(|stale| self.replace_slot(stale)).value.get_or_init(make)
    }

    /// This process's slot, or else the pointer that is in its place.
    #[inline]
    fn own_slot(&self) -> Result<&Slot<T>, *mut Slot<T>> {
        let pointer = self.slot.load(Acquire);
        // SAFETY: the pointer is null, or a box that is never freed.
        unsafe { pointer.as_ref() }.filter(|slot| slot.owner.is_current()).ok_or(pointer)
    }

    #[cold]
    fn replace_slot(&self, stale: *mut Slot<T>) -> &Slot<T> {
        let slot = Slot { owner: Process::current(), value: OnceLock::new() };
        let new = Box::into_raw(Box::new(slot));
        match self.slot.compare_exchange(stale, new, AcqRel, Acquire) {
            // SAFETY: the box is published now, and so is never freed.
            Ok(_) => unsafe { &*new },
            // SAFETY: nobody has seen our box, and another thread has published `winner`.
            Err(winner) => unsafe {
                drop(Box::from_raw(new));
                &*winner
            },
        }
    }
}

#[cfg(all(test, unix, not(miri), not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn a_child_of_fork_makes_its_own_value() {
        static VALUE: PerProcess<u8> = PerProcess::new();

        assert_eq!(VALUE.get(), None);
        assert_eq!(*VALUE.get_or_init(|| 1), 1);
        let (parent, mut status) = (Process::current(), -1);
        // SAFETY: the child only allocates and exits, and `status` is valid for writes.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                let is_fresh = VALUE.get().is_none() && !parent.is_current();
                libc::_exit(i32::from(!is_fresh || *VALUE.get_or_init(|| 2) != 2));
            }
            libc::waitpid(child, &mut status, 0);
        }
        assert_eq!((status, *VALUE.get_or_init(|| 3), parent.is_current()), (0, 1, true));
    }
}
