//! The future around the user's, which adds abort and catches panics.

use core::pin::Pin;
use core::ptr::NonNull;
use core::task::{Context, Poll};

use pin_project_lite::pin_project;

use super::{Activity, Failure, Header};
use crate::sys::panic;

pin_project! {
    pub(super) struct Harness<F> {
        header: NonNull<Header>,
        #[pin]
        future: Option<F>,
    }
}

impl<F> Harness<F> {
    /// `header` lies in the allocation that the harness is moved into.
    #[inline]
    pub(super) fn new(header: &Header, future: F) -> Self {
        Self { header: NonNull::from(header), future: Some(future) }
    }
}

impl<F: Future> Future for Harness<F> {
    type Output = Outcome<F::Output>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        // SAFETY: the header is in the same allocation as `self`, and is dropped after it.
        let header = unsafe { this.header.as_ref() };

        let (mut result, mut is_first) = (Err(Failure::Cancelled), false);
        if !header.is_aborted() {
            is_first = header.begin_poll();
            match panic::catch(|| poll_or_drop(this.future.as_mut(), cx)) {
                Ok(Poll::Ready(output)) => result = Ok(output),
                // The pool may have shut down meanwhile, and would not run the task again.
                Ok(Poll::Pending) if header.is_aborted() => {}
                Ok(Poll::Pending) => {
                    header.set_activity(Activity::Waiting);
                    return Poll::Pending;
                }
                Err(payload) => result = Err(Failure::Panicked(payload)),
            }
        }

        let mut outcome = Outcome(Some(result));
        if let Err(payload) = panic::catch(|| this.future.set(None)) {
            outcome = Outcome(Some(Err(Failure::Panicked(payload))));
        }
        header.finish(is_first);
        Poll::Ready(outcome)
    }
}

/// Polls the future. If that panics, it is dropped during the unwinding, like a local variable.
#[inline]
fn poll_or_drop<F: Future>(future: Pin<&mut Option<F>>, cx: &mut Context<'_>) -> Poll<F::Output> {
    struct DropOnUnwind<'a, F>(Pin<&'a mut Option<F>>);

    impl<F> Drop for DropOnUnwind<'_, F> {
        fn drop(&mut self) {
            panic::contain(|| self.0.set(None));
        }
    }

    let mut guard = DropOnUnwind(future);
    let poll = guard.0.as_mut().as_pin_mut().map_or(Poll::Pending, |future| future.poll(cx));
    core::mem::forget(guard);
    poll
}

/// How a task ended. If nobody takes it, a panic in its destructor goes no further.
pub(super) struct Outcome<T>(Option<Result<T, Failure>>);

impl<T> Outcome<T> {
    #[inline]
    pub(super) fn take(mut self) -> Result<T, Failure> {
        self.0.take().unwrap_or(Err(Failure::Cancelled))
    }
}

impl<T> Drop for Outcome<T> {
    #[inline]
    fn drop(&mut self) {
        if self.0.is_some() {
            panic::contain(|| self.0 = None);
        }
    }
}
