//! The cooperative budget, for a whole future.

use core::pin::Pin;
use core::task::{Context, Poll};

use pin_project_lite::pin_project;

use crate::engine::coop;

/// Polls `future` only while the task has budget, and counts it as one operation.
pub(super) fn budgeted<F: Future>(future: F) -> Budgeted<F> {
    Budgeted { future }
}

pin_project! {
    pub(super) struct Budgeted<F> {
        #[pin]
        future: F,
    }
}

impl<F: Future> Future for Budgeted<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        coop::budgeted(cx, |cx| self.project().future.poll(cx))
    }
}
