//! Ends the poller's wait, wherever that is.
//!
//! The poller waits in the reactor, or on a parker while there is none. The reactor can start at any
//! moment, so a thread that interrupts must not guess the place from what it sees of the reactor.

use std::sync::OnceLock;
use std::task::Waker;
use std::time::Instant;

use crate::sys::parker::Parker;
use crate::sys::wait_word::{Site, WaitWord};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Waits {
    OnParker,
    InReactor,
    /// In a loop of the program's, which stands in for the poller.
    Elsewhere,
}

impl Site for Waits {
    const ALL: &'static [Self] = &[Self::OnParker, Self::InReactor, Self::Elsewhere];
}

#[derive(Default)]
pub(crate) struct Interrupt {
    word: WaitWord<Waits>,
    parker: Parker,
    elsewhere: OnceLock<Waker>,
}

impl Interrupt {
    pub(super) fn wait_on_parker(&self, deadline: Option<Instant>) {
        if self.word.begin(Waits::OnParker) {
            self.parker.park(deadline);
        }
        self.word.end();
    }

    /// `wait` is told whether it may block.
    pub(super) fn wait_in_reactor(&self, wait: impl FnOnce(bool)) {
        wait(self.word.begin(Waits::InReactor));
        self.word.end();
    }

    /// Has the first interrupt from now on wake `waker`, which is the same in each call. The caller
    /// sees all that was written before the earlier ones, and has to look for work once more.
    pub(crate) fn begin_wait_elsewhere(&self, waker: &Waker) {
        self.elsewhere.get_or_init(|| waker.clone());
        while !self.word.begin(Waits::Elsewhere) {
            self.word.end();
        }
    }

    pub(crate) fn end_wait_elsewhere(&self) {
        self.word.end();
    }

    /// Ends the current wait, or else the next one. If `wake_reactor` is called, it sees the
    /// reactor that the poller has seen.
    pub(super) fn raise(&self, wake_reactor: impl FnOnce()) {
        match self.word.notify() {
            Some(Waits::OnParker) => self.parker.unpark(),
            Some(Waits::InReactor) => wake_reactor(),
            Some(Waits::Elsewhere) => self.elsewhere.get().expect("it is set first").wake_by_ref(),
            None => {}
        }
    }
}
