//! The macros, as a program sees them.

#![cfg(feature = "full")]
#![forbid(unsafe_code)]

mod attributes;
mod compile;
mod join;
mod join_set;
mod select;
mod task_local;

/// Runs a closure when it is dropped.
struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
