//! The part of a registration that the reactor reaches: its readiness, and what the poller was told.
//!
//! The poller's watch changes only under the `watch` lock. Each change has the poller report what
//! is ready by then.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::task::Waker;

use super::readiness::{Readiness, Snapshot};
use crate::sys::poll::{Event, Interest, Poller, Raw, Ready, Trigger, Watch};
use crate::sys::sync::Lock;

/// Stands for the events that will not come when the poller has refused to re-arm. The waiters try
/// their calls, and one that blocks reports the refusal.
pub(super) const UNARMED: Ready = Ready(Ready::READABLE.0 | Ready::WRITABLE.0);

pub(super) struct Entry {
    pub(super) source: Raw,
    pub(super) readiness: Readiness,
    /// A read stops at the mark that urgent data leaves, even after that data has been taken.
    has_had_urgent_data: AtomicBool,
    /// How many bytes were waiting at the last event, if the poller tells.
    unread: AtomicU32,
    /// What the poller was given, if anything.
    watch: Lock<Option<Watch>>,
}

impl Entry {
    pub(super) fn new(source: Raw) -> Self {
        Self {
            source,
            readiness: Readiness::default(),
            has_had_urgent_data: AtomicBool::new(false),
            unread: AtomicU32::new(0),
            watch: Lock::new(None),
        }
    }

    /// Has the poller report `interest` too, under `key`.
    pub(super) fn watch(&self, poller: &Poller, key: usize, interest: Interest) -> io::Result<()> {
        self.watch.with(|current| {
            // Errors are reported whether they are asked for or not.
            let interest = interest | Interest::ERROR | self.readiness.load().watched();
            let trigger = if poller.abilities.has_edges { Trigger::Edge } else { Trigger::Once };
            let new = Watch { key, interest, trigger };
            match current {
                Some(_) => poller.modify(self.source, new)?,
                None => poller.add(self.source, new)?,
            }
            *current = Some(new);
            self.readiness.mark_watched(interest);
            Ok(())
        })
    }

    pub(super) fn unwatch(&self, poller: &Poller) -> io::Result<()> {
        self.watch.with(Option::take).map_or(Ok(()), |_| poller.delete(self.source))
    }

    /// Records an event from the poller.
    #[inline]
    pub(super) fn deliver(&self, poller: &Poller, event: &Event, woken: &mut Vec<Waker>) {
        if event.ready.is_readable() {
            // Published by the change of readiness.
            self.unread.store(event.unread, Relaxed);
        }
        self.record(event.ready, woken);
        if !poller.abilities.has_edges && self.rearm(poller, true).is_err() {
            self.readiness.set(UNARMED, woken);
        }
    }

    /// Records readiness, and adds the wakers of those who wait for it to `woken`.
    #[inline]
    pub(super) fn record(&self, ready: Ready, woken: &mut Vec<Waker>) {
        if ready.intersects(Ready::URGENT) {
            // Published by the change of readiness.
            self.has_had_urgent_data.store(true, Relaxed);
        }
        self.readiness.set(ready, woken);
    }

    /// Whether a short read of `count` bytes may have stopped at an urgent mark or at a control
    /// message, with more data behind it.
    #[inline]
    pub(super) fn may_have_more_than(&self, count: usize) -> bool {
        self.has_had_urgent_data.load(Relaxed) || self.unread.load(Relaxed) as usize > count
    }

    /// Takes every waker, for a shutdown.
    pub(super) fn take_wakers(&self, woken: &mut Vec<Waker>) {
        self.readiness.take_wakers(Ready::ALL, self.readiness.load(), woken);
    }

    /// Stands in for edges on a one-shot poller: arms all that is watched and not known to be ready.
    pub(super) fn rearm(&self, poller: &Poller, fired: bool) -> io::Result<()> {
        self.watch.with(|watch| {
            let Some(watch) = watch else { return Ok(()) };
            if fired {
                watch.interest = Interest::NONE;
            }
            let interest = awaited(self.readiness.load());
            if !watch.interest.contains(interest) {
                poller.modify(self.source, Watch { interest, ..*watch })?;
                watch.interest = interest;
            }
            Ok(())
        })
    }
}

/// The watched interests that `state` does not satisfy.
fn awaited(state: Snapshot) -> Interest {
    // A hang-up is reported whatever is armed, so a watch for errors alone has to end with it.
    let kinds = [
        (Interest::READABLE, Interest::READABLE.mask()),
        (Interest::WRITABLE, Interest::WRITABLE.mask()),
        (Interest::URGENT, Interest::URGENT.mask() | Ready::ERROR),
        (Interest::ERROR, Ready::ERROR | Ready::READ_CLOSED),
    ];
    kinds
        .into_iter()
        .filter(|(kind, ends)| state.watched().contains(*kind) && !state.ready().intersects(*ends))
        .fold(Interest::NONE, |all, (kind, _)| all | kind)
}
