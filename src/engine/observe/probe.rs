//! Lets a listener follow a future that waits for a lock or for permits.

use alloc::boxed::Box;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::task::Waker;

/// A listener's record of one wait, which ends when this is dropped.
pub(crate) trait Wait: Send + Sync + UnwindSafe + RefUnwindSafe {
    /// The future is being polled with `waker`. Returns the waker that it should wait with.
    fn polled(&self, waker: &Waker) -> Waker;

    /// The future has what it asked for, but has to yield before it uses that.
    fn granted(&self);
}

/// The part of a waiting future that a listener sees. The second box keeps it to one word.
#[derive(Default)]
pub(crate) struct Probe(Option<Box<Box<dyn Wait>>>);

impl Probe {
    /// Notes a poll that may have to wait for `resource`. Returns the waker to wait with, if a
    /// listener follows the wait.
    #[inline]
    pub(crate) fn waiting<R>(&mut self, resource: &R, waker: &Waker) -> Option<Waker> {
        super::has_process_wide()
            .then(|| self.follow(core::ptr::from_ref(resource).addr(), waker))?
    }

    /// See [`Wait::granted`].
    #[inline]
    pub(crate) fn granted(&self) {
        if let Some(wait) = &self.0 {
            wait.granted();
        }
    }

    #[cold]
    fn follow(&mut self, resource: usize, waker: &Waker) -> Option<Waker> {
        if self.0.is_none() {
            let wait = super::process_wide().find_map(|it| it.follow_wait(resource, waker));
            self.0 = wait.map(Box::new);
        }
        self.0.as_ref().map(|wait| wait.polled(waker))
    }
}
