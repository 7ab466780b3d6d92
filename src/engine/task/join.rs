//! Waiting for a task's output.

use alloc::sync::Arc;
use alloc::task::Wake;
use core::fmt;
use core::mem::ManuallyDrop;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::pin::Pin;
use core::task::{Context, Poll, Waker};

use super::Header;
use super::harness::Outcome;
use crate::engine::context::{self, Scoped};
use crate::engine::coop;
use crate::sys::panic::{self, Payload};
use crate::sys::sync::Lock;
use crate::sys::sync::atomic::Ordering::Relaxed;

/// Why a task has no output.
pub(crate) enum Failure {
    Cancelled,
    Panicked(Payload),
}

// SAFETY: the payload is only read through a shared reference by `Failure::message`, which asks
// for its type and reads it only if it is a string.
unsafe impl Sync for Failure {}

impl Failure {
    /// The message of the panic, if it had one.
    pub(crate) fn message(&self) -> Option<&str> {
        let Self::Panicked(payload) = self else { return None };
        let literal = payload.downcast_ref::<&str>().copied();
        literal.or_else(|| Some(payload.downcast_ref::<alloc::string::String>()?))
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cancelled => f.write_str("Cancelled"),
            Self::Panicked(_) => f.debug_tuple("Panicked").field(&self.message()).finish(),
        }
    }
}

impl From<Failure> for crate::sys::io::Error {
    fn from(failure: Failure) -> Self {
        Self::other(match failure {
            Failure::Cancelled => "task was cancelled",
            Failure::Panicked(_) => "task panicked",
        })
    }
}

/// The future of a task's output. Dropping it lets the task run on.
pub(crate) struct Join<T> {
    task: ManuallyDrop<async_task::Task<Outcome<T>, Header>>,
    /// Made by the first poll with a waker that is not the engine's.
    relay: Option<Arc<Relay>>,
}

// SAFETY: a shared reference reaches the header only, never the output.
unsafe impl<T: Send> Sync for Join<T> {}
impl<T> UnwindSafe for Join<T> {}
impl<T> RefUnwindSafe for Join<T> {}

impl<T> Join<T> {
    #[inline]
    pub(super) fn new(task: async_task::Task<Outcome<T>, Header>) -> Self {
        Self { task: ManuallyDrop::new(task), relay: None }
    }

    #[inline]
    pub(crate) fn header(&self) -> &Header {
        self.task.metadata()
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.await_output();
        self.task.is_finished()
    }

    /// Waits out the moment in which a complete task stores its output, so that whoever has seen it
    /// end finds that. Without std the caller may have interrupted the task, and cannot wait.
    #[inline]
    fn await_output(&self) {
        while cfg!(feature = "std") && self.header().is_complete() && !self.task.is_finished() {
            crate::sys::sync::yield_thread();
        }
    }

    /// Polls outside the budget, with a waker that is known not to panic.
    #[inline]
    pub(crate) fn poll_with_trusted(&mut self, waker: &Waker) -> Poll<Result<T, Failure>> {
        assert!(!self.header().joined.load(Relaxed), "JoinHandle polled after completion");
        self.await_output();
        Pin::new(&mut *self.task).poll(&mut Context::from_waker(waker)).map(|outcome| {
            self.header().joined.store(true, Relaxed);
            outcome.take()
        })
    }
}

impl<T> Future for Join<T> {
    type Output = Result<T, Failure>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        coop::awaiting(self.header().role.as_awaited(), cx, |cx| {
            if coop::is_own(cx.waker()) {
                self.poll_with_trusted(cx.waker())
            } else if self.is_finished() {
                self.poll_with_trusted(Waker::noop())
            } else {
                let relay = Relay::waker_for(&mut self.relay, cx.waker());
                self.poll_with_trusted(&relay)
            }
        })
    }
}

impl<T> Drop for Join<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let task = unsafe { ManuallyDrop::take(&mut self.task) };
        // This may drop the output, whose destructor may ask which task it is in.
        context::with(|thread| {
            let _id = Scoped::set(&thread.task, Some(task.metadata().id().0));
            task.detach();
        });
        if let Some(relay) = &self.relay {
            relay.0.with(|target| core::mem::replace(target, Target::Closed));
        }
    }
}

/// Passes a wake on to somebody else's waker, whose panics must not reach `async-task`.
///
/// That waker belongs to the join handle, and is dropped with it.
#[derive(Default)]
struct Relay(Lock<Target>);

#[derive(Default)]
enum Target {
    /// There is no waker yet, or it is being woken.
    #[default]
    Vacant,
    Waker(Waker),
    /// The join handle has been dropped.
    Closed,
}

impl Relay {
    /// A waker that passes its wakes on to `target`, through the relay in `place`.
    fn waker_for(place: &mut Option<Arc<Self>>, target: &Waker) -> Waker {
        let relay = Arc::clone(place.get_or_insert_default());
        relay.set(target);
        Waker::from(relay)
    }

    fn set(&self, waker: &Waker) {
        if !self.0.with(|target| matches!(target, Target::Waker(kept) if kept.will_wake(waker))) {
            let new = Target::Waker(waker.clone());
            self.0.with(|target| core::mem::replace(target, new));
        }
    }
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        let mut lent = Target::Vacant;
        self.0.with(|target| {
            if matches!(target, Target::Waker(_)) {
                core::mem::swap(target, &mut lent);
            }
        });
        let Target::Waker(waker) = &lent else { return };
        panic::contain(|| waker.wake_by_ref());
        self.0.with(|target| {
            if matches!(target, Target::Vacant) {
                core::mem::swap(target, &mut lent);
            }
        });
        panic::contain(|| drop(lent));
    }
}
