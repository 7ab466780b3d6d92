//! Ends the poller's wait, wherever that is.
//!
//! The poller waits in the reactor, or on a parker while there is none. The reactor can start at any
//! moment, so a thread that interrupts must not guess the place from what it sees of the reactor.
//! The poller says where it waits, in the same word that records an interrupt.

use std::time::Instant;

use crate::sys::parker::Parker;
use crate::sys::sync::atomic::AtomicU8;
use crate::sys::sync::atomic::Ordering::{AcqRel, Acquire};

const AWAKE: u8 = 0;
const ON_PARKER: u8 = 1;
const IN_REACTOR: u8 = 2;
const INTERRUPTED: u8 = 3;

/// The end of a wait sees all that was written before any interrupt that it uses up.
#[derive(Default)]
pub(super) struct Interrupt {
    state: AtomicU8,
    parker: Parker,
}

impl Interrupt {
    pub(super) fn wait_on_parker(&self, deadline: Option<Instant>) {
        self.wait(ON_PARKER, |may_block| _ = may_block && self.parker.park(deadline));
    }

    /// `wait` is told whether it may block.
    pub(super) fn wait_in_reactor(&self, wait: impl FnOnce(bool)) {
        self.wait(IN_REACTOR, wait);
    }

    fn wait(&self, place: u8, wait: impl FnOnce(bool)) {
        wait(self.state.compare_exchange(AWAKE, place, AcqRel, Acquire).is_ok());
        self.state.swap(AWAKE, AcqRel);
    }

    /// Ends the current wait, or else the next one. If `wake_reactor` is called, it sees the
    /// reactor that the poller has seen.
    pub(super) fn raise(&self, wake_reactor: impl FnOnce()) {
        match self.state.swap(INTERRUPTED, AcqRel) {
            ON_PARKER => self.parker.unpark(),
            IN_REACTOR => wake_reactor(),
            _ => {}
        }
    }
}
