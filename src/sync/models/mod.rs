//! Loom models of the primitives. `scripts/plants/sync.toml` has a bug that each one catches.
//!
//! A lost wake-up shows as a deadlock, and a missing ordering as a race on a `Tracked` value or on
//! one of the primitive's own cells.

mod channels;
mod locks;
mod signals;

use core::pin::pin;
use core::task::{Context, Poll};
use std::sync::Arc;
use std::task::{Wake, Waker};

use loom::cell::Cell;
use loom::thread::{JoinHandle, spawn};

use crate::sys::sync::model;

/// Runs `f` on a new thread, with its own handle to `shared`.
pub(super) fn with<S: 'static, R: 'static>(
    shared: &Arc<S>,
    f: impl FnOnce(&S) -> R + 'static,
) -> JoinHandle<R> {
    let shared = shared.clone();
    spawn(move || f(&shared))
}

/// Wakes a thread of the model.
struct Unpark(loom::sync::Notify);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.notify();
    }
}

pub(super) fn block_on<F: Future>(future: F) -> F::Output {
    let unpark = Arc::new(Unpark(loom::sync::Notify::new()));
    let (waker, mut future) = (Waker::from(unpark.clone()), pin!(future));
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return output;
        }
        unpark.0.wait();
    }
}

/// Polls with a waker that does nothing.
fn poll_once<F: Future>(future: F) -> Poll<F::Output> {
    pin!(future).poll(&mut Context::from_waker(Waker::noop()))
}

/// A number whose accesses loom checks for races.
#[derive(Debug)]
pub(super) struct Tracked(Cell<u32>);

impl Tracked {
    pub(super) fn new() -> Self {
        Self(Cell::new(0))
    }

    pub(super) fn get(&self) -> u32 {
        self.0.get()
    }

    pub(super) fn bump(&self) {
        self.0.set(self.get() + 1);
    }
}

/// Writes to the original, as a `Clone` of a value that is not `Sync` may.
impl Clone for Tracked {
    fn clone(&self) -> Self {
        self.bump();
        Self::new()
    }
}
