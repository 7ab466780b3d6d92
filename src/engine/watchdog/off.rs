//! The watchdog's hooks, for the builds that have none: without std, without tasks, and the models.

use core::task::Waker;

#[cfg(feature = "__engine")]
use super::{
    pool::Pool,
    task::{Header, TaskRef},
};

#[cfg(feature = "__engine")]
pub(crate) fn add_pool(_: &alloc::sync::Arc<Pool>) {}

#[cfg(feature = "__engine")]
pub(crate) fn live_tasks() -> alloc::vec::Vec<TaskRef> {
    alloc::vec::Vec::new()
}

#[cfg(feature = "__engine")]
#[inline]
pub(crate) fn poll(_: Option<&Header>) -> impl Sized + use<> {}

pub(crate) fn nested_wait() -> impl Sized {}

pub(crate) fn blocking() -> impl Sized {}

#[derive(Default)]
pub(crate) struct Probe(());

impl Probe {
    #[inline]
    pub(crate) fn waiting<R>(&mut self, _: &R, _: &Waker) -> Option<Waker> {
        None
    }

    #[inline]
    pub(crate) fn granted(&self) {}
}
