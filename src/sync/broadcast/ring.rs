//! The ring of messages that the ends of a broadcast channel share.
//!
//! Messages are numbered from 0, and number `n` goes in slot `n % capacity`. A sender holds the
//! list's lock and then the slot's. A receiver that has something to read takes only the slot's.

use alloc::boxed::Box;

use super::error::TryRecvError;
use crate::sync::Notify;
use crate::sync::sender_count::SenderCount;
use crate::sync::wait_list::{Locked, WaitList};
use crate::sys::sync::Lock;
use crate::sys::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sys::sync::atomic::{AtomicBool, AtomicU64};

pub(super) struct Ring<T> {
    slots: Box<[Lock<Slot<T>>]>,
    /// How many messages have been sent. Changed under the list's lock, after the slot.
    sent: AtomicU64,
    /// The last sender has gone. Set under the list's lock.
    closed: AtomicBool,
    /// The state is the number of receivers, and a request is the number of the awaited message.
    list: WaitList<usize, u64>,
    on_last_receiver: Notify,
    pub(super) senders: SenderCount,
}

struct Slot<T> {
    number: u64,
    /// How many receivers have yet to read the message. The last one takes it out.
    unread: usize,
    message: Option<T>,
}

impl<T> Slot<T> {
    /// Counts one reader, and gives the last one the message.
    #[inline]
    fn mark_read(&mut self) -> Option<T> {
        self.unread -= 1;
        if self.unread == 0 { self.message.take() } else { None }
    }
}

/// A receiver's place in the ring.
pub(super) struct Cursor {
    next: u64,
    /// A recent value of `sent`, which spares a look at the senders' cache line.
    known: u64,
}

impl<T> Ring<T> {
    /// `capacity` is a power of two.
    pub(super) fn new(capacity: usize) -> Self {
        let slot = |_| Lock::new(Slot { number: 0, unread: 0, message: None });
        Self {
            slots: (0..capacity).map(slot).collect(),
            sent: AtomicU64::new(0),
            closed: AtomicBool::new(false),
            list: WaitList::new(0),
            on_last_receiver: Notify::new(),
            senders: SenderCount::new(),
        }
    }

    /// Returns the number of receivers, or the message if there are none.
    pub(super) fn send(&self, message: T) -> Result<usize, T> {
        let store = |locked: &mut Locked<'_, usize, u64>| {
            let unread = *locked.state;
            if unread == 0 {
                return Err(message);
            }
            let number = self.sent.load(Relaxed);
            let overwritten = self.slot(number).with(|slot| {
                (slot.number, slot.unread) = (number, unread);
                slot.message.replace(message)
            });
            self.sent.store(number + 1, Release);
            Ok((unread, overwritten))
        };
        self.list.update(store, |locked| self.serve(locked)).map(|(receivers, _)| receivers)
    }

    pub(super) fn close(&self) {
        self.list.update(|_| self.closed.store(true, Release), |locked| self.serve(locked));
    }

    pub(super) fn is_closed(&self) -> bool {
        self.closed.load(Acquire)
    }

    pub(super) fn receivers(&self) -> usize {
        self.list.with(|receivers, _| *receivers)
    }

    pub(super) async fn no_receivers(&self) {
        self.on_last_receiver
            .until("the receivers of a `broadcast` channel to close", || {
                (self.receivers() == 0).then_some(())
            })
            .await;
    }

    /// How many messages some receiver has yet to read.
    pub(super) fn retained(&self) -> usize {
        self.list.with(|_, _| {
            // Receivers read in order, so the unread messages are the newest ones.
            let sent = self.sent.load(Relaxed);
            let (mut low, mut high) = (self.oldest(sent), sent);
            while low < high {
                let middle = low + (high - low) / 2;
                if self.slot(middle).with(|slot| slot.unread == 0) {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            (sent - low) as usize
        })
    }

    pub(super) fn subscribe(&self) -> Cursor {
        self.list.with(|receivers, _| {
            *receivers += 1;
            let next = self.sent.load(Relaxed);
            Cursor { next, known: next }
        })
    }

    pub(super) fn unsubscribe(&self, cursor: &Cursor) {
        let (was_last, sent) = self.list.with(|receivers, _| {
            *receivers -= 1;
            (*receivers == 0, self.sent.load(Relaxed))
        });
        for number in cursor.next.max(self.oldest(sent))..sent {
            let skip = |slot: &mut Slot<T>| (slot.number == number).then(|| slot.mark_read());
            drop(self.slot(number).with(skip));
        }
        if was_last {
            self.on_last_receiver.notify_waiters();
        }
    }

    /// How many messages have been sent since the one at `cursor`, that one included.
    pub(super) fn behind(&self, cursor: &Cursor) -> u64 {
        self.sent.load(Acquire).saturating_sub(cursor.next)
    }

    #[inline]
    pub(super) fn try_recv(&self, cursor: &mut Cursor) -> Result<T, TryRecvError>
    where
        T: Clone,
    {
        if cursor.next >= cursor.known {
            // In this order: if it was closed, the count that follows is final.
            let closed = self.is_closed();
            cursor.known = self.sent.load(Acquire);
            if cursor.next >= cursor.known {
                return Err(if closed { TryRecvError::Closed } else { TryRecvError::Empty });
            }
        }
        let mut last_copy = None;
        let read = self.slot(cursor.next).with(|slot| {
            if slot.number != cursor.next {
                return Err(slot.number);
            }
            cursor.next += 1;
            last_copy = slot.mark_read();
            // `T` need not be `Sync`, so a message that others can reach is cloned under the lock.
            Ok(slot.message.clone())
        });
        match read {
            // The last reader clones too: a `Clone` with effects runs once for each receiver.
            Ok(clone) => Ok(clone.or_else(|| last_copy.clone()).expect("unread messages are kept")),
            Err(newer) => {
                let oldest = self.oldest(self.sent.load(Acquire).max(newer + 1));
                let missed = oldest - cursor.next;
                cursor.next = oldest;
                Err(TryRecvError::Lagged(missed))
            }
        }
    }

    /// Waits until there is a message at `cursor`, or the channel is closed.
    pub(super) async fn wait(&self, cursor: &Cursor) {
        let next = cursor.next;
        self.list
            .wait_if("a message in a `broadcast` channel", |_| {
                (!self.has_news(next)).then_some(next)
            })
            .await;
    }

    fn has_news(&self, next: u64) -> bool {
        next < self.sent.load(Relaxed) || self.closed.load(Relaxed)
    }

    fn serve(&self, locked: &mut Locked<'_, usize, u64>) {
        locked.wake_while(|_, next| self.has_news(*next));
    }

    /// The number of the oldest message that is still in the ring after `sent` messages.
    fn oldest(&self, sent: u64) -> u64 {
        sent.saturating_sub(self.slots.len() as u64)
    }

    #[inline]
    fn slot(&self, number: u64) -> &Lock<Slot<T>> {
        &self.slots[number as usize & (self.slots.len() - 1)]
    }
}
