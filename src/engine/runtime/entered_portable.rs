//! The runtime whose worker this thread is, in a program without thread-locals.

#![allow(unsafe_code)]

use alloc::sync::Arc;
use core::ptr;

use super::Runtime;
use crate::engine::context::{self, Scoped};

impl Runtime {
    /// Runs `f` with the runtime entered, if the host has a slot for this thread.
    pub(super) fn inside<R>(self: &Arc<Self>, f: impl FnOnce() -> R) -> R {
        context::with(|thread| {
            let _runtime = Scoped::set(&thread.runtime, ptr::from_ref(self).cast());
            f()
        })
    }
}

/// Lends `f` the runtime that this thread has entered.
#[inline]
pub(crate) fn with_entered<R>(f: impl FnOnce(Option<&Arc<Runtime>>) -> R) -> R {
    let runtime: *const Arc<Runtime> = context::with(|thread| thread.runtime.get()).cast();
    // SAFETY: the slot is set only while `inside` runs, further up this thread's stack.
    f(unsafe { runtime.as_ref() })
}
