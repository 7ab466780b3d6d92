//! The twin of `mod.rs` for a build without task dumps. Each call is free.

use core::num::NonZeroU64;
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
pub(crate) fn poll_task<T>(_task: NonZeroU64, poll: impl FnOnce() -> Poll<T>) -> Poll<T> {
    poll()
}

#[inline(always)]
pub(crate) fn task_ended(_task: NonZeroU64) {}

#[inline(always)]
pub(crate) fn step_aside<R>(f: impl FnOnce() -> R) -> R {
    f()
}
