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

/// Explores the orders with up to two preemptions, or `LOOM_MAX_PREEMPTIONS`.
fn model(f: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(2);
    builder.check(f);
}

/// Runs `f` on a new thread, with its own handle to `shared`.
fn with<S: 'static, R: 'static>(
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

fn block_on<F: Future>(future: F) -> F::Output {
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
struct Tracked(Cell<u32>);

impl Tracked {
    fn new() -> Self {
        Self(Cell::new(0))
    }

    fn get(&self) -> u32 {
        self.0.get()
    }

    fn bump(&self) {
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
