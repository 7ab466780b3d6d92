//! The twin of `mod.rs` for a build without task dumps. Each call is free.

use core::num::NonZeroU64;
use core::pin::Pin;
use core::task::{Context, Poll};

#[inline(always)]
pub(crate) fn is_tracing() -> bool {
    false
}

#[inline(always)]
pub(crate) fn leaf(_cx: &Context<'_>) -> Poll<()> {
    Poll::Ready(())
}

#[inline(always)]
pub(crate) fn poll_task<F: Future>(
    _task: NonZeroU64,
    future: Pin<&mut F>,
    cx: &mut Context<'_>,
) -> Poll<F::Output> {
    future.poll(cx)
}

#[inline(always)]
pub(crate) fn task_ended(_task: NonZeroU64) {}

#[inline(always)]
pub(crate) fn step_aside<R>(f: impl FnOnce() -> R) -> R {
    f()
}
