//! Reading the message of a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// The message of the panic that `f` has to end in.
#[track_caller]
pub fn panic_of<T>(f: impl FnOnce() -> T) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(f)) else { panic!("there was no panic") };
    let literal = payload.downcast_ref::<&str>().map(|text| text.to_string());
    literal.or_else(|| payload.downcast_ref::<String>().cloned()).expect("a panic with a message")
}
