//! The future around the user's, which adds abort and catches panics.

use core::mem::ManuallyDrop;
use core::pin::Pin;
use core::ptr::NonNull;
use core::task::{Context, Poll};

use super::{Activity, Failure, Header};
use crate::engine::{coop, listener};
use crate::sys::panic;

/// `future` is pinned whenever the harness is.
pub(super) struct Harness<F> {
    /// `None` once the future has been dropped. An `Option` around that would cost a word.
    header: Option<NonNull<Header>>,
    future: ManuallyDrop<F>,
}

impl<F> Harness<F> {
    /// `header` lies in the allocation that the harness is moved into.
    #[inline]
    pub(super) fn new(header: &Header, future: F) -> Self {
        Self { header: Some(NonNull::from(header)), future: ManuallyDrop::new(future) }
    }

    #[inline]
    fn drop_future(&mut self) {
        if self.header.take().is_some() {
            // SAFETY: it has not been dropped yet, and is now marked as gone. It stays in place.
            unsafe { ManuallyDrop::drop(&mut self.future) };
        }
    }
}

impl<F> Drop for Harness<F> {
    #[inline]
    fn drop(&mut self) {
        self.drop_future();
    }
}

impl<F: Future> Future for Harness<F> {
    type Output = Outcome<F::Output>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        // SAFETY: nothing here moves the future.
        let this = unsafe { self.get_unchecked_mut() };
        // SAFETY: the header is in the same allocation as `self`, and is dropped after it.
        let header = unsafe { this.header.expect("a finished task is not polled").as_ref() };

        let mut result = Err(Failure::Cancelled);
        if !header.is_aborted() {
            header.set_activity(Activity::Running);
            let poll = panic::catch(|| {
                let guard = DropOnUnwind(this);
                // SAFETY: the future is still there, since `header` is, and it is pinned.
                let future = unsafe { Pin::new_unchecked(&mut *guard.0.future) };
                let poll = header.role.poll(cx, |cx| future.poll(cx));
                core::mem::forget(guard);
                poll
            });
            match poll {
                Ok(Poll::Ready(output)) => result = Ok(output),
                // A shutdown aborts each task, and does not run one again that was blocking then.
                Ok(Poll::Pending) if header.is_aborted() => {}
                Ok(Poll::Pending) => {
                    // While the task still runs, so that it is queued as one that has yielded.
                    coop::wake_deferred();
                    header.set_activity(Activity::Waiting);
                    return Poll::Pending;
                }
                Err(payload) => result = Err(Failure::Panicked(payload)),
            }
        }

        let mut outcome = Outcome(Some(result));
        if let Err(payload) = panic::catch(|| this.drop_future()) {
            outcome = Outcome(Some(Err(Failure::Panicked(payload))));
        }
        header.finish(matches!(outcome.0, Some(Err(Failure::Panicked(_)))));
        Poll::Ready(outcome)
    }
}

/// Has a future whose poll panics dropped during the unwinding, like a local variable.
struct DropOnUnwind<'a, F>(&'a mut Harness<F>);

impl<F> Drop for DropOnUnwind<'_, F> {
    fn drop(&mut self) {
        panic::contain(|| self.0.drop_future());
    }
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
        if let Some(Err(failure)) = &self.0 {
            listener::failure_dropped(failure);
        }
        if self.0.is_some() {
            panic::contain(|| self.0 = None);
        }
    }
}
