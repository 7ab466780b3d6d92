//! The allocation that the two ends of a oneshot channel share, with one word for all its state.
//!
//! Each end may signal one event: the sender `COMPLETE`, the receiver `CLOSED`. Each may publish a
//! waker, for the other's event. The rules:
//!
//! 1. The value is the sender's until `COMPLETE`, and the receiver's from then on. `COMPLETE` is
//!    never set after `CLOSED`.
//! 2. A waker slot is its end's to write while its bit is clear and its event has not come.
//! 3. If the bit is set when the event comes, the waker belongs to the end that signals. That end
//!    only reads the slot, so the other may compare wakers at the same time.
//! 4. An end sets its `GONE` bit as its last access. The one that comes second frees the memory.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr::NonNull;
use core::task::{Poll, Waker};

use crate::sync::cell::UnsafeCell;
use crate::sys::sync::atomic::AtomicUsize;
use crate::sys::sync::atomic::Ordering::{AcqRel, Acquire};

/// The sender has sent, or has been dropped.
const COMPLETE: usize = 1;
/// The receiver takes no value that has not been sent yet.
const CLOSED: usize = 2;
const RECEIVER_WAKER: usize = 4;
const SENDER_WAKER: usize = 8;
const RECEIVER_GONE: usize = 16;
const SENDER_GONE: usize = 32;

struct Shared<T> {
    state: AtomicUsize,
    value: UnsafeCell<Option<T>>,
    receiver: WakerSlot<RECEIVER_WAKER, COMPLETE>,
    sender: WakerSlot<SENDER_WAKER, CLOSED>,
}

/// A waker that is published by `BIT`, and woken by `EVENT`.
struct WakerSlot<const BIT: usize, const EVENT: usize>(UnsafeCell<MaybeUninit<Waker>>);

impl<const BIT: usize, const EVENT: usize> WakerSlot<BIT, EVENT> {
    fn new() -> Self {
        Self(UnsafeCell::new(MaybeUninit::uninit()))
    }

    /// # Safety
    ///
    /// The slot holds a waker, which the rules give to the caller.
    #[inline]
    unsafe fn take(&self) -> Waker {
        // SAFETY: the caller's promise.
        self.0.with(|slot| unsafe { (*slot).assume_init_read() })
    }

    /// Takes the published waker back, unless the event has come. `seen` is a recent state.
    ///
    /// # Safety
    ///
    /// The caller is the slot's end, and has that end to itself.
    #[inline]
    unsafe fn withdraw(&self, state: &AtomicUsize, seen: usize) -> Option<Waker> {
        if seen & (BIT | EVENT) != BIT || state.fetch_and(!BIT, AcqRel) & EVENT != 0 {
            return None;
        }
        // SAFETY: we cleared the bit before the event came (rule 2).
        Some(unsafe { self.take() })
    }

    /// Is ready if the event has come, and otherwise publishes `waker`. `seen` is a recent state.
    ///
    /// # Safety
    ///
    /// As for `withdraw`.
    unsafe fn poll(&self, state: &AtomicUsize, seen: usize, waker: &Waker) -> Poll<()> {
        if seen & EVENT != 0 {
            return Poll::Ready(());
        }
        let mut _old = None;
        if seen & BIT != 0 {
            // SAFETY: a published slot is initialised and is not written (rule 3). If the waker has
            // just been used up, comparing its two addresses still follows neither.
            if self.0.with(|slot| unsafe { (*slot).assume_init_ref() }.will_wake(waker)) {
                return Poll::Pending;
            }
            // SAFETY: the caller's promise.
            _old = unsafe { self.withdraw(state, seen) };
            if _old.is_none() {
                return Poll::Ready(());
            }
        }
        let waker = MaybeUninit::new(waker.clone());
        // SAFETY: the bit was clear before any event, so the other end stays away (rule 2).
        self.0.with_mut(|slot| unsafe { slot.write(waker) });
        if state.fetch_or(BIT, AcqRel) & EVENT == 0 {
            return Poll::Pending;
        }
        // SAFETY: the event came while the bit was clear, so the waker is still ours.
        drop(unsafe { self.take() });
        Poll::Ready(())
    }
}

/// One end's pointer to the allocation.
struct End<T>(NonNull<Shared<T>>);

// SAFETY: the value moves from one end to the other, and the rules order every access.
unsafe impl<T: Send> Send for End<T> {}
// SAFETY: through `&self`, an end reads the state and whether there is a value, and nothing of `T`.
unsafe impl<T: Send> Sync for End<T> {}

impl<T> End<T> {
    #[inline]
    fn shared(&self) -> &Shared<T> {
        // SAFETY: the memory lives until this end has set its `GONE` bit (rule 4).
        unsafe { self.0.as_ref() }
    }

    #[inline]
    fn state(&self) -> usize {
        self.shared().state.load(Acquire)
    }

    /// # Safety
    ///
    /// The value is this end's (rule 1), and the caller has the end to itself.
    #[inline]
    unsafe fn replace_value(&self, value: Option<T>) -> Option<T> {
        // SAFETY: the caller's promise.
        self.shared().value.with_mut(|slot| unsafe { slot.replace(value) })
    }

    /// # Safety
    ///
    /// This is the last use of the end, whose bit is `own`. It has emptied what was its to empty.
    #[inline]
    unsafe fn leave(&self, own: usize, other: usize) {
        if self.state() & other != 0 || self.shared().state.fetch_or(own, AcqRel) & other != 0 {
            // SAFETY: the memory came from a box, and both ends are done with it (rule 4).
            drop(unsafe { Box::from_raw(self.0.as_ptr()) });
        }
    }
}

pub(super) fn pair<T>() -> (RawSender<T>, RawReceiver<T>) {
    let shared = NonNull::from(Box::leak(Box::new(Shared {
        state: AtomicUsize::new(0),
        value: UnsafeCell::new(None),
        receiver: WakerSlot::new(),
        sender: WakerSlot::new(),
    })));
    (RawSender(End(shared)), RawReceiver(End(shared)))
}

pub(super) struct RawSender<T>(End<T>);

impl<T> RawSender<T> {
    /// Returns the value if the channel is closed.
    #[inline]
    pub(super) fn send(self, value: T) -> Option<T> {
        // SAFETY: the sender is not dropped, so this is its last use.
        unsafe { ManuallyDrop::new(self).finish(Some(value)) }
    }

    pub(super) fn is_closed(&self) -> bool {
        self.0.state() & CLOSED != 0
    }

    pub(super) fn poll_closed(&mut self, waker: &Waker) -> Poll<()> {
        let shared = self.0.shared();
        // SAFETY: we are the sender, and `&mut self` is exclusive.
        unsafe { shared.sender.poll(&shared.state, self.0.state(), waker) }
    }

    /// # Safety
    ///
    /// This is the last use of the sender.
    #[inline]
    unsafe fn finish(&mut self, value: Option<T>) -> Option<T> {
        let (end, shared) = (&self.0, self.0.shared());
        // SAFETY: we are the sender, `&mut self` is exclusive, and `COMPLETE` is not set yet.
        let _own_waker = unsafe {
            end.replace_value(value);
            shared.sender.withdraw(&shared.state, end.state())
        };
        let complete = |state| match state & (CLOSED | RECEIVER_WAKER) {
            // With nobody to wake, the same step is also our last.
            0 => Some(state | COMPLETE | SENDER_GONE),
            RECEIVER_WAKER => Some(state | COMPLETE),
            _ => None,
        };
        match shared.state.fetch_update(AcqRel, Acquire, complete) {
            Ok(before) if before & RECEIVER_WAKER == 0 => None,
            // SAFETY: the waker is ours (rule 3), and after that we are done.
            Ok(_) => unsafe {
                let waker = shared.receiver.take();
                end.leave(SENDER_GONE, RECEIVER_GONE);
                waker.wake();
                None
            },
            // SAFETY: the value is still ours (rule 1), and after that we are done.
            Err(_) => unsafe {
                let value = end.replace_value(None);
                end.leave(SENDER_GONE, RECEIVER_GONE);
                value
            },
        }
    }
}

impl<T> Drop for RawSender<T> {
    fn drop(&mut self) {
        // SAFETY: nothing comes after `drop`.
        unsafe { self.finish(None) };
    }
}

pub(super) struct RawReceiver<T>(End<T>);

impl<T> RawReceiver<T> {
    /// Is ready once it is settled whether there will be a value. With a `waker`, waits for that.
    #[inline]
    pub(super) fn poll(&mut self, waker: Option<&Waker>) -> Poll<Option<T>> {
        let (state, shared) = (self.0.state(), self.0.shared());
        match state & (COMPLETE | CLOSED) {
            CLOSED => return Poll::Ready(None),
            0 => {
                let Some(waker) = waker else { return Poll::Pending };
                // SAFETY: we are the receiver, and `&mut self` is exclusive.
                core::task::ready!(unsafe { shared.receiver.poll(&shared.state, state, waker) });
            }
            _ => {}
        }
        // SAFETY: we have seen `COMPLETE`, and `&mut self` is exclusive.
        Poll::Ready(unsafe { self.0.replace_value(None) })
    }

    pub(super) fn has_value(&self) -> bool {
        // SAFETY: after `COMPLETE`, only `&mut self` writes the value.
        let is_some = |value: *const Option<T>| unsafe { (*value).is_some() };
        self.0.state() & COMPLETE != 0 && self.0.shared().value.with(is_some)
    }

    /// Returns the sender's waker, if it waits for this.
    #[inline]
    pub(super) fn close(&mut self) -> Option<Waker> {
        if self.0.state() & (COMPLETE | CLOSED) != 0 {
            return None;
        }
        let shared = self.0.shared();
        let before = shared.state.fetch_or(CLOSED, AcqRel);
        // SAFETY: this is the first `CLOSED`, and the waker was published (rule 3).
        (before & SENDER_WAKER != 0).then(|| unsafe { shared.sender.take() })
    }
}

impl<T> Drop for RawReceiver<T> {
    #[inline]
    fn drop(&mut self) {
        // Wakers and the value run code that may panic, so they wait until we have left.
        let sender = self.close();
        let _value = self.poll(None);
        let shared = self.0.shared();
        // SAFETY: we are the receiver, and nothing comes after `drop`.
        let _own_waker = unsafe {
            let waker = shared.receiver.withdraw(&shared.state, self.0.state());
            self.0.leave(RECEIVER_GONE, SENDER_GONE);
            waker
        };
        if let Some(sender) = sender {
            sender.wake();
        }
    }
}
