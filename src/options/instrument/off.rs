//! The twin of `mod.rs` for a build without `tracing`. Each type is empty, and each call is free.

use core::pin::Pin;
use core::task::Poll;
use core::time::Duration;

#[cfg(feature = "__engine")]
use crate::engine::task::{Id, Options};

pub(crate) struct Boxed;

impl Boxed {
    #[inline(always)]
    pub(crate) fn from_size(_size: usize) -> Self {
        Self
    }
}

#[cfg(feature = "__engine")]
#[inline(always)]
pub(crate) fn task<F>(future: F, _id: Id, _options: Options<'_>) -> F {
    future
}

#[inline(always)]
pub(crate) fn block_on<F>(future: Pin<&mut F>) -> Pin<&mut F> {
    future
}

pub(crate) struct Resource;

impl Resource {
    pub(crate) const NONE: Self = Self;

    #[inline(always)]
    pub(crate) fn operation<F>(&self, _source: &'static str, future: F) -> F {
        future
    }
}

pub(crate) struct Permits;

impl Permits {
    pub(crate) const NONE: Self = Self;

    #[inline(always)]
    pub(crate) fn semaphore(_permits: usize) -> Self {
        Self
    }

    #[inline(always)]
    pub(crate) fn mutex() -> Self {
        Self
    }

    #[inline(always)]
    pub(crate) fn rw_lock(_max_readers: u32) -> Self {
        Self
    }

    #[inline(always)]
    pub(crate) fn acquire<F>(&self, _: &'static str, _: impl FnOnce() -> bool, future: F) -> F {
        future
    }

    #[inline(always)]
    pub(crate) fn changed(&self, _available: impl FnOnce() -> usize) {}

    #[inline(always)]
    pub(crate) fn taken(&self, _available: impl FnOnce() -> usize, _give_back: impl FnOnce()) {}

    #[inline(always)]
    pub(crate) fn guard(&self, _is_exclusive: bool, _is_held: bool) {}
}

pub(crate) struct Barrier;

impl Barrier {
    #[inline(always)]
    pub(crate) fn new(_size: usize) -> Self {
        Self
    }

    #[inline(always)]
    pub(crate) fn wait<F>(&self, future: F) -> F {
        future
    }

    #[inline(always)]
    pub(crate) fn released(&self, _size: usize) {}
}

#[inline(always)]
pub(crate) fn channel(_capacity: usize) -> Resource {
    Resource
}

#[inline(always)]
pub(crate) fn oneshot() -> (Sender, Receiver) {
    (Sender, Receiver)
}

pub(crate) struct Sender;

impl Sender {
    #[inline(always)]
    pub(crate) fn sent(self) {}

    #[inline(always)]
    pub(crate) fn closed<F>(&self, future: F) -> F {
        future
    }
}

pub(crate) struct Receiver;

impl Receiver {
    #[inline(always)]
    pub(crate) fn poll<T>(&self, poll: impl FnOnce() -> Poll<T>) -> Poll<T> {
        poll()
    }

    #[inline(always)]
    pub(crate) fn received(&self) {}
}

pub(crate) struct Timer;

impl Timer {
    #[inline(always)]
    pub(crate) fn sleep() -> Self {
        Self
    }

    #[inline(always)]
    pub(crate) fn interval() -> Self {
        Self
    }

    #[inline(always)]
    pub(crate) fn moved(&mut self, _source: &'static str, _left: impl FnOnce() -> Duration) {}

    #[inline(always)]
    pub(crate) fn poll<O>(
        owner: &mut O,
        _place: impl Fn(&mut O) -> &mut Self,
        _left: impl FnOnce(&O) -> Duration,
        poll: impl FnOnce(&mut O) -> Poll<()>,
    ) -> Poll<()> {
        poll(owner)
    }
}
