//! A stream with two owners, which take turns to poll it.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::pin::Pin;
use core::task::{Context, Poll};

use lock::StreamLock;

/// One of the two owners.
pub(super) struct Share<T>(Arc<StreamLock<Pin<Box<T>>>>);

// SAFETY: `poll` takes `&mut self`, so a shared reference can only compare addresses. The bound is
// tokio's.
#[allow(unsafe_code)]
unsafe impl<T: Sync> Sync for Share<T> {}

impl<T> Share<T> {
    pub(super) fn pair(stream: T) -> (Self, Self) {
        let lock = Arc::new(StreamLock::new(Box::pin(stream)));
        (Self(Arc::clone(&lock)), Self(lock))
    }

    pub(super) fn is_pair_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Calls `poll` once the other owner is not polling the stream.
    pub(super) fn poll<R>(
        &mut self,
        cx: &mut Context<'_>,
        poll: impl FnOnce(Pin<&mut T>, &mut Context<'_>) -> Poll<R>,
    ) -> Poll<R> {
        self.0.poll(cx, |stream, cx| poll(stream.as_mut(), cx))
    }

    /// Returns the stream. The other owner must be gone.
    pub(super) fn into_stream(self) -> Pin<Box<T>> {
        Arc::into_inner(self.0).expect("a stream has only two halves").into_inner()
    }
}

const POISONED: &str = "a split stream was used after it had panicked";

#[cfg(feature = "std")]
mod lock {
    use std::sync::Mutex;
    use std::task::{Context, Poll};

    use super::POISONED;

    pub(super) struct StreamLock<S>(Mutex<S>);

    impl<S> StreamLock<S> {
        pub(super) fn new(stream: S) -> Self {
            Self(Mutex::new(stream))
        }

        pub(super) fn poll<R>(
            &self,
            cx: &mut Context<'_>,
            poll: impl FnOnce(&mut S, &mut Context<'_>) -> Poll<R>,
        ) -> Poll<R> {
            poll(&mut self.0.lock().expect(POISONED), cx)
        }

        pub(super) fn into_inner(self) -> S {
            self.0.into_inner().expect(POISONED)
        }
    }
}

/// Without std a lock is a critical section, in which a user's stream must not run. So an owner
/// takes the stream out for a poll, and the other one waits as a task until it is back.
#[cfg(not(feature = "std"))]
mod lock {
    use core::task::{Context, Poll, Waker};

    use super::POISONED;
    use crate::sys::sync::Lock;

    pub(super) struct StreamLock<S>(Lock<State<S>>);

    struct State<S> {
        stream: Option<S>,
        waiter: Option<Waker>,
    }

    impl<S> StreamLock<S> {
        pub(super) fn new(stream: S) -> Self {
            Self(Lock::new(State { stream: Some(stream), waiter: None }))
        }

        pub(super) fn poll<R>(
            &self,
            cx: &mut Context<'_>,
            poll: impl FnOnce(&mut S, &mut Context<'_>) -> Poll<R>,
        ) -> Poll<R> {
            let mut waker = Some(cx.waker().clone());
            let stream = self.0.with(|state| {
                if state.stream.is_none() {
                    core::mem::swap(&mut state.waiter, &mut waker);
                }
                state.stream.take()
            });
            let Some(mut stream) = stream else { return Poll::Pending };
            let outcome = poll(&mut stream, cx);
            let waiter = self.0.with(|state| {
                state.stream = Some(stream);
                state.waiter.take()
            });
            waiter.into_iter().for_each(Waker::wake);
            outcome
        }

        pub(super) fn into_inner(self) -> S {
            self.0.with(|state| state.stream.take()).expect(POISONED)
        }
    }
}
