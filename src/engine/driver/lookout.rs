//! Waiting for the events of a current-thread runtime that stands still.
//!
//! Such a runtime has no worker between two calls of `block_on`. Meanwhile, another runtime or
//! executor may wait for one of its timers, or for a child that it has started. That future is the
//! runtime's *guest*. While there are guests, a thread is the poller whenever no worker is. It runs
//! no task, and ends with the last guest or with the runtime.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Weak};
use std::task::Waker;
use std::thread::{self, JoinHandle};

use super::Poller;
use crate::engine::coop;
use crate::sys::panic;
use crate::sys::parker::Parker;
use crate::sys::sync::Lock;

#[derive(Default)]
pub(super) struct Lookout {
    /// A thread is at work for the runtime. Only a current-thread one is ever without.
    has_worker: AtomicBool,
    guests: AtomicUsize,
    /// Whether the thread is there. It changes under the lock of `thread`.
    is_posted: AtomicBool,
    thread: Lock<Option<JoinHandle<()>>>,
    /// Held by the thread for as long as it is the poller.
    post: Lock<()>,
    /// Where the thread waits while there is a worker.
    parker: Parker,
}

/// Says that a thread works for the runtime, until it is dropped.
pub(crate) struct Running<'a>(&'a Poller);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.note_stopped();
    }
}

impl Poller {
    /// Like [`Poller::note_running`], for a while.
    pub(crate) fn running(&self) -> Running<'_> {
        self.note_running();
        Running(self)
    }

    /// This thread is about to work for the runtime, and becomes its only poller.
    #[inline]
    pub(crate) fn note_running(&self) {
        // The lookout sees this before it takes its post, or we see the lookout.
        self.lookout.has_worker.store(true, SeqCst);
        if self.lookout.is_posted.load(SeqCst) {
            self.interrupt();
            self.lookout.post.with(|()| ());
        }
    }

    /// No thread works for the runtime any more.
    #[inline]
    fn note_stopped(&self) {
        // We see a new guest, or it sees that we have stopped.
        self.lookout.has_worker.store(false, SeqCst);
        if self.lookout.guests.load(SeqCst) > 0 {
            self.post_lookout();
        }
    }

    pub(super) fn guest_came(&self) {
        self.lookout.guests.fetch_add(1, SeqCst);
        if !self.lookout.has_worker.load(SeqCst) {
            self.post_lookout();
        }
    }

    pub(super) fn guest_left(&self) {
        if self.lookout.guests.fetch_sub(1, SeqCst) == 1 && self.lookout.is_posted.load(SeqCst) {
            self.rouse_lookout();
        }
    }

    /// Waits for the thread to end, after the poller has shut down.
    pub(super) fn dismiss_lookout(&self) {
        let Some(thread) = self.lookout.thread.with(Option::take) else { return };
        self.rouse_lookout();
        if thread.thread().id() != thread::current().id() {
            _ = thread.join();
        }
    }

    fn rouse_lookout(&self) {
        self.lookout.parker.unpark();
        self.interrupt();
    }

    /// If the system refuses the thread, the guests wait for the runtime to run again, as on tokio.
    #[cold]
    fn post_lookout(&self) {
        self.lookout.thread.with(|thread| {
            if self.lookout.is_posted.load(SeqCst) {
                self.lookout.parker.unpark();
            } else if !self.is_shut_down() {
                self.lookout.is_posted.store(true, SeqCst);
                let (poller, builder) = (self.to_arc(), thread::Builder::new());
                *thread =
                    builder.name("tokaido-lookout".into()).spawn(move || poller.look_out()).ok();
                self.lookout.is_posted.store(thread.is_some(), SeqCst);
            }
        });
    }

    fn look_out(&self) {
        let Lookout { has_worker, guests, is_posted, thread, post, parker } = &self.lookout;
        let is_needed = || guests.load(SeqCst) > 0 && !self.is_shut_down();
        let mut woken = Vec::new();
        loop {
            let stays = thread.with(|_| {
                let stays = is_needed();
                is_posted.store(stays, SeqCst);
                stays
            });
            if !stays {
                return;
            }
            let has_polled = post.with(|()| {
                let is_vacant = !has_worker.load(SeqCst);
                if is_vacant {
                    self.wait_without_worker(&mut woken);
                }
                is_vacant
            });
            woken.drain(..).for_each(|waker| panic::contain(|| waker.wake()));
            if !has_polled {
                parker.park(None);
            }
        }
    }
}

/// The runtime whose reactor serves a child or a signal stream, which may be polled from anywhere.
#[derive(Debug, Default)]
pub(crate) struct Home {
    poller: Weak<Poller>,
    is_guest: bool,
}

// No call on the poller runs the user's code while its state is half-changed.
impl UnwindSafe for Home {}
impl RefUnwindSafe for Home {}

impl Home {
    pub(crate) fn new(poller: &Arc<Poller>) -> Self {
        Self { poller: Arc::downgrade(poller), is_guest: false }
    }

    pub(crate) fn is(&self, poller: &Poller) -> bool {
        std::ptr::eq(self.poller.as_ptr(), poller)
    }

    /// Another tie to the same runtime, unless that is gone.
    pub(crate) fn share(&self) -> Option<Self> {
        (!self.is_gone()).then(|| Self { poller: Weak::clone(&self.poller), is_guest: false })
    }

    #[cfg(feature = "__reactor")]
    pub(crate) fn reactor(&self) -> Option<Arc<crate::engine::reactor::Reactor>> {
        self.poller.upgrade()?.reactor().ok().cloned()
    }

    /// Whether the runtime will never poll for events again.
    pub(crate) fn is_gone(&self) -> bool {
        self.poller.upgrade().is_none_or(|poller| poller.is_shut_down())
    }

    /// Sees to it that `waker`, which waits from outside the runtime, gets its event.
    pub(crate) fn await_elsewhere(&mut self, waker: &Waker) {
        if !self.is_guest && coop::is_waiting(waker) {
            if let Some(poller) = self.poller.upgrade() {
                self.is_guest = true;
                poller.guest_came();
            }
        }
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        if let Some(poller) = self.poller.upgrade().filter(|_| self.is_guest) {
            poller.guest_left();
        }
    }
}
