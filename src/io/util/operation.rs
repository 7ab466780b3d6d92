//! The one future that every extension method returns.
//!
//! The methods are not `async fn`s, because generic code could not then tell that their futures are
//! `Send`. Each names a plain struct of its state instead, which implements [`Step`].

use core::marker::PhantomPinned;
use core::pin::Pin;
use core::task::{Context, Poll};

use crate::sys::io;

/// The state of an I/O operation, and how to move it on.
pub trait Step {
    /// What the operation gives when it succeeds.
    type Output;

    /// Does as much as can be done without waiting.
    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<Self::Output>>;
}

pin_project_lite::pin_project! {
    /// An I/O operation. Await it.
    #[derive(Debug)]
    #[must_use = "an I/O operation does nothing until it is awaited"]
    pub struct Operation<S> {
        state: S,
        // tokio's futures are not `Unpin`, which leaves room to make them `async fn`s one day.
        #[pin]
        pinned: PhantomPinned,
    }
}

pub(super) fn operation<S>(state: S) -> Operation<S> {
    Operation { state, pinned: PhantomPinned }
}

impl<S: Step> Future for Operation<S> {
    type Output = io::Result<S::Output>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.project().state.step(cx)
    }
}

/// Calls `attempt` again for as long as it is interrupted.
#[inline]
pub(super) fn retry<T>(mut attempt: impl FnMut() -> Poll<io::Result<T>>) -> Poll<io::Result<T>> {
    loop {
        match attempt() {
            Poll::Ready(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}

/// Calls `write`, which offers at least one byte, until it takes some or fails.
#[inline]
pub(super) fn write_some(
    write: impl FnMut() -> Poll<io::Result<usize>>,
) -> Poll<io::Result<usize>> {
    match retry(write) {
        Poll::Ready(Ok(0)) => Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
        outcome => outcome,
    }
}
