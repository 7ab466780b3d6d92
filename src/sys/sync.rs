//! The lock and the atomics: std's, the platform's without std, and loom's in the models.

use core::ops::Deref;

/// Defines a function that is `const`, except in the loom models, whose primitives are not.
macro_rules! const_fn {
    ($(#[$attribute:meta])* $visibility:vis const fn $($rest:tt)*) => {
        #[cfg(not(all(test, loom)))]
        $(#[$attribute])* $visibility const fn $($rest)*
        #[cfg(all(test, loom))]
        $(#[$attribute])* $visibility fn $($rest)*
    };
}
#[cfg(any(feature = "sync", feature = "portable"))]
pub(crate) use const_fn;

/// Atomics for state that the loom models cover. A `static` takes `core`'s instead.
pub(crate) mod atomic {
    #[cfg(not(all(test, loom)))]
    pub(crate) use core::sync::atomic::*;
    #[cfg(all(test, loom))]
    pub(crate) use loom::sync::atomic::*;

    #[cfg(not(target_has_atomic = "64"))]
    pub(crate) use portable_atomic::AtomicU64;
}

#[cfg(all(test, loom))]
type RawLock<T> = loom::sync::Mutex<T>;
#[cfg(all(feature = "std", not(all(test, loom))))]
type RawLock<T> = std::sync::Mutex<T>;
#[cfg(not(feature = "std"))]
type RawLock<T> = critical_section::Mutex<core::cell::RefCell<T>>;

/// A lock for short stretches of our own code. It is never poisoned.
///
/// Without std it is a critical section, which is why it lends its value to a closure: sections
/// have to end in the reverse order of their start.
pub(crate) struct Lock<T>(RawLock<T>);

impl<T> Lock<T> {
    const_fn! {
        pub(crate) const fn new(value: T) -> Self {
            #[cfg(not(feature = "std"))]
            let value = core::cell::RefCell::new(value);
            Self(RawLock::new(value))
        }
    }

    /// Runs `f` with the lock held. `f` must not run or drop a waker or a user's value.
    #[inline]
    pub(crate) fn with<R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        #[cfg(feature = "std")]
        return f(&mut self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner));
        #[cfg(not(feature = "std"))]
        return critical_section::with(|section| f(&mut self.0.borrow_ref_mut(section)));
    }
}

impl<T: Default> Default for Lock<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

/// Gives a value cache lines of its own, so that writing it does not slow its neighbours' readers.
#[derive(Default)]
#[cfg_attr(target_pointer_width = "64", repr(align(128)))]
pub(crate) struct Padded<T>(pub(crate) T);

impl<T> Deref for Padded<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

/// Lets another thread finish the few instructions that this one is waiting for.
pub(crate) fn yield_thread() {
    #[cfg(all(test, loom))]
    loom::thread::yield_now();
    #[cfg(all(feature = "std", not(all(test, loom))))]
    std::thread::yield_now();
    #[cfg(not(feature = "std"))]
    core::hint::spin_loop();
}

/// Explores the orders of a model with up to so many `preemptions`, or `LOOM_MAX_PREEMPTIONS`.
#[cfg(all(test, loom))]
pub(crate) fn model(preemptions: usize, f: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    // Whole workers, with their checks for a blocked sibling, take many steps.
    builder.max_branches = 5_000;
    builder.check(f);
}
