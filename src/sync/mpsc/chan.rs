//! What the ends of a channel share.
//!
//! The two sides meet once per batch, not once per message. Senders take one lock, under which they
//! find room and push. The receiver takes it to swap the whole queue for its empty one, and counts
//! each message that it hands out in `freed`, on a cache line of its own. Senders collect that count
//! only when they run out of room.
//!
//! Each place of a bounded channel is in `room`, in `freed`, in `reserved`, or filled by a message.

use core::mem;
use core::task::{Poll, Waker};

use super::error::TrySendError;
use super::queue::Queue;
use crate::engine::coop::Awaited;
use crate::options::instrument::Resource;
use crate::sync::Notify;
use crate::sync::acquire::{Supply, grant};
use crate::sync::sender_count::SenderCount;
use crate::sync::wait_list::{Locked, WaitList};
use crate::sys::sync::Padded;
use crate::sys::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sys::sync::atomic::{AtomicBool, AtomicUsize};

/// The capacity of a channel that counts no places.
pub(super) const UNBOUNDED: usize = 0;

/// The bit of `freed` that asks the receiver to serve the list. Changed only under the lock.
const WAITING: usize = 1;
const ONE_PLACE: usize = 2;

// The order of the fields, here and in `State` and `Queue`, puts what each send writes on the lock's
// cache line.
#[repr(C)]
pub(super) struct Chan<T> {
    list: WaitList<State<T>, usize>,
    freed: Padded<AtomicUsize>,
    /// The receiver takes no more messages, other than through permits. Set under the lock.
    closed: AtomicBool,
    on_close: Notify,
    pub(super) senders: SenderCount,
    pub(super) capacity: usize,
    pub(super) trace: Resource,
}

#[repr(C)]
pub(super) struct State<T> {
    receiver: Option<Waker>,
    room: usize,
    queue: Queue<T>,
    /// Places held by permits, and by senders that wait or have just been woken.
    reserved: usize,
    /// The length of the last batch if it was long, so that the next needs only one allocation.
    expected_batch: u16,
    senders_gone: bool,
    receiver_gone: bool,
}

impl<T> State<T> {
    /// Returns the waker to be woken after unlocking.
    #[inline]
    fn push(&mut self, message: T) -> Option<Waker> {
        self.queue.push(message, self.expected_batch);
        self.receiver.take()
    }
}

#[inline]
fn wake(waker: Option<Waker>) {
    if let Some(waker) = waker {
        waker.wake();
    }
}

/// The senders' side.
impl<T> Chan<T> {
    pub(super) fn new(capacity: usize, trace: Resource) -> Self {
        Self {
            list: WaitList::new(State {
                queue: Queue::new(),
                receiver: None,
                room: capacity,
                reserved: 0,
                expected_batch: 0,
                senders_gone: false,
                receiver_gone: false,
            }),
            freed: Padded(AtomicUsize::new(0)),
            closed: AtomicBool::new(false),
            on_close: Notify::new(),
            senders: SenderCount::new(),
            capacity,
            trace,
        }
    }

    #[inline]
    pub(super) fn try_send(&self, message: T) -> Result<(), TrySendError<T>> {
        let receiver = self.list.with(|state, has_waiters| {
            if self.is_closed() {
                Err(TrySendError::Closed(message))
            } else if self.capacity == UNBOUNDED || self.take_room(state, has_waiters, 1) {
                Ok(state.push(message))
            } else {
                Err(TrySendError::Full(message))
            }
        })?;
        wake(receiver);
        Ok(())
    }

    pub(super) fn try_reserve(&self, places: usize) -> Result<(), TrySendError<()>> {
        self.list.with(|state, has_waiters| {
            if self.is_closed() {
                Err(TrySendError::Closed(()))
            } else if places == 0 || self.take_room(state, has_waiters, places) {
                state.reserved += places;
                Ok(())
            } else {
                Err(TrySendError::Full(()))
            }
        })
    }

    /// Fills a reserved place. Returns the message if the receiver has been dropped.
    pub(super) fn send_reserved(&self, message: T) -> Result<(), T> {
        let receiver = self.list.with(|state, _| {
            state.reserved -= 1;
            if state.receiver_gone {
                state.room += 1;
                return Err(message);
            }
            Ok(state.push(message))
        })?;
        wake(receiver);
        Ok(())
    }

    /// How many places a sender could take now.
    pub(super) fn room(&self) -> usize {
        self.list.with(|state, has_waiters| {
            if has_waiters { 0 } else { state.room + self.freed.load(Acquire) / ONE_PLACE }
        })
    }

    pub(super) async fn closed(&self) {
        self.on_close
            .until("the receiver of an `mpsc` channel to close", || self.is_closed().then_some(()))
            .await;
    }

    /// The last strong sender has gone.
    pub(super) fn disconnect(&self) {
        wake(self.list.with(|state, _| {
            state.senders_gone = true;
            state.receiver.take()
        }));
    }

    #[inline]
    fn take_room(&self, state: &mut State<T>, has_waiters: bool, places: usize) -> bool {
        if has_waiters {
            return false;
        }
        if state.room < places {
            self.collect(state, 0);
        }
        let enough = state.room >= places;
        if enough {
            state.room -= places;
        }
        enough
    }

    /// Moves the freed places into `room`, and leaves `flag` behind.
    #[inline]
    fn collect(&self, state: &mut State<T>, flag: usize) {
        if self.freed.load(Relaxed) != flag {
            state.room += self.freed.swap(flag, AcqRel) / ONE_PLACE;
        }
    }

    fn serve(&self, locked: &mut Locked<'_, State<T>, usize>) {
        if locked.has_waiters() {
            self.collect(locked.state, WAITING);
            let closed = self.is_closed();
            locked.wake_while(|state, missing| {
                if !closed {
                    state.reserved += grant(&mut state.room, missing);
                }
                closed || *missing == 0
            });
        }
        if !locked.has_waiters() {
            self.collect(locked.state, 0);
        }
    }
}

/// The receiver's side.
impl<T> Chan<T> {
    /// Swaps the queued messages into the empty `batch`, and returns true; or false if none will ever
    /// come. Until one of these holds, it is pending, and wakes `waker` when that changes.
    ///
    /// The waker is cloned outside the lock: beforehand if the receiver `expects_to_wait`, and
    /// otherwise once that has turned out to be needed.
    pub(super) fn poll_batch(
        &self,
        batch: &mut Queue<T>,
        waker: Option<&Waker>,
        expects_to_wait: bool,
    ) -> Poll<bool> {
        let mut clone = waker.filter(|_| expects_to_wait).cloned();
        loop {
            let answer = self.list.with(|state, _| {
                if state.queue.len() > 0 {
                    state.queue.move_to(batch, &mut state.expected_batch);
                    return Some(Poll::Ready(true));
                }
                if state.senders_gone || (self.is_closed() && state.reserved == 0) {
                    return Some(Poll::Ready(false));
                }
                if clone.is_some() {
                    mem::swap(&mut state.receiver, &mut clone);
                    return Some(Poll::Pending);
                }
                let is_set = |new| state.receiver.as_ref().is_some_and(|old| old.will_wake(new));
                waker.is_none_or(is_set).then_some(Poll::Pending)
            });
            match answer {
                Some(poll) => return poll,
                None => clone = waker.cloned(),
            }
        }
    }

    /// Gives the places of `count` received messages back to the senders of a bounded channel.
    #[inline]
    pub(super) fn free(&self, count: usize) {
        if self.freed.fetch_add(count * ONE_PLACE, Release) & WAITING != 0 {
            self.list.serve(|locked| self.serve(locked));
        }
    }

    /// How many messages the receiver has not yet taken over.
    pub(super) fn queued(&self) -> usize {
        self.list.with(|state, _| state.queue.len())
    }

    pub(super) fn close(&self) {
        self.close_with(|_| ());
    }

    /// Closes the channel for good, and returns the messages that are still queued.
    pub(super) fn abandon(&self) -> Queue<T> {
        let (queue, _waker) = self.close_with(|state| {
            state.receiver_gone = true;
            (mem::take(&mut state.queue), state.receiver.take())
        });
        queue
    }

    fn close_with<R>(&self, f: impl FnOnce(&mut State<T>) -> R) -> R {
        let close = |locked: &mut Locked<'_, State<T>, usize>| {
            self.closed.store(true, Release);
            f(locked.state)
        };
        let result = self.list.update(close, |locked| self.serve(locked));
        self.on_close.notify_waiters();
        result
    }
}

impl<T> Supply<State<T>> for Chan<T> {
    fn list(&self) -> &WaitList<State<T>, usize> {
        &self.list
    }

    fn as_awaited(&self) -> Awaited {
        Awaited::Event("room in an `mpsc` channel")
    }

    fn try_take(&self, places: usize) -> bool {
        self.try_reserve(places).is_ok()
    }

    fn take_some(&self, state: &mut State<T>, wanted: usize) -> usize {
        if state.room < wanted {
            self.collect(state, WAITING);
        }
        let taken = grant(&mut state.room, &mut { wanted });
        state.reserved += taken;
        taken
    }

    fn give_back(&self, places: usize) {
        let unreserve = |locked: &mut Locked<'_, State<T>, usize>| {
            let state = &mut *locked.state;
            state.reserved -= places;
            state.room += places;
            // A receiver that has closed the channel waits for the last permit.
            if state.reserved == 0 && self.is_closed() { state.receiver.take() } else { None }
        };
        wake(self.list.update(unreserve, |locked| self.serve(locked)));
    }

    #[inline]
    fn is_closed(&self) -> bool {
        self.closed.load(Acquire)
    }
}
