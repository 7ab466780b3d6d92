//! The runtime whose worker this thread is, in a program without thread-locals.

#![allow(unsafe_code)]

use alloc::sync::Arc;
use core::cell::Cell;
use core::ptr::NonNull;

use super::Runtime;
use crate::engine::context::{self, Scoped};

/// A thread's slot for the runtime that it has entered.
pub(in crate::engine) struct CurrentRuntime(Cell<Option<NonNull<Arc<Runtime>>>>);

impl CurrentRuntime {
    pub(in crate::engine) const fn new() -> Self {
        Self(Cell::new(None))
    }
}

impl Runtime {
    /// Runs `f` with the runtime entered, if the host has a slot for this thread.
    pub(super) fn inside<R>(self: &Arc<Self>, f: impl FnOnce() -> R) -> R {
        context::with(|thread| {
            let _runtime = Scoped::set(&thread.runtime.0, Some(NonNull::from(self)));
            f()
        })
    }
}

/// Lends `f` the runtime that this thread has entered.
#[inline]
pub(crate) fn with_entered<R>(f: impl FnOnce(Option<&Arc<Runtime>>) -> R) -> R {
    let runtime = context::with(|thread| thread.runtime.0.get());
    // SAFETY: the slot is set only while `inside` runs, further up this thread's stack.
    f(runtime.map(|runtime| unsafe { runtime.as_ref() }))
}
