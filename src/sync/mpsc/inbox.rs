//! The receiver's own batch of messages, which it hands out without the lock.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::task::{Poll, Waker, ready};

use super::chan::{Chan, UNBOUNDED};
use crate::sync::cell::PrivateQueue;

/// A buffer of up to this many bytes is always kept for the next batch.
const KEPT_BYTES: usize = 16 * 1024;

pub(super) struct Inbox<T> {
    pub(super) chan: Arc<Chan<T>>,
    batch: PrivateQueue<T>,
    /// A copy, since the channel's own is on a cache line that senders write.
    bounded: bool,
    /// The batch fills so little of a large buffer that the buffer is not worth keeping.
    oversized: bool,
}

// Messages are only ever moved, so none is pinned, and a panic leaves none half changed.
impl<T> Unpin for Inbox<T> {}
impl<T> UnwindSafe for Inbox<T> {}
impl<T> RefUnwindSafe for Inbox<T> {}

impl<T> Inbox<T> {
    pub(super) fn new(chan: Arc<Chan<T>>) -> Self {
        let bounded = chan.capacity != UNBOUNDED;
        Self { chan, batch: PrivateQueue::new(), bounded, oversized: false }
    }

    /// The next message, or `None` at the end. If it is pending, `waker` is woken for the next.
    #[inline]
    pub(super) fn poll_one(&mut self, waker: Option<&Waker>) -> Poll<Option<T>> {
        if self.batch.len() == 0 && !ready!(self.poll_refill(waker)) {
            return Poll::Ready(None);
        }
        let message = self.batch.items().pop_front();
        self.free(1);
        Poll::Ready(message)
    }

    /// Moves up to `limit` messages to `buffer`, and returns how many. It waits only for the first.
    pub(super) fn poll_many(
        &mut self,
        waker: &Waker,
        buffer: &mut Vec<T>,
        limit: usize,
    ) -> Poll<usize> {
        let mut moved = self.drain_into(buffer, limit);
        if moved < limit {
            match self.poll_refill((moved == 0).then_some(waker)) {
                Poll::Pending if moved == 0 => return Poll::Pending,
                _ => moved += self.drain_into(buffer, limit - moved),
            }
        }
        self.free(moved);
        Poll::Ready(moved)
    }

    pub(super) fn len(&self) -> usize {
        self.batch.len() + self.chan.queued()
    }

    fn drain_into(&mut self, buffer: &mut Vec<T>, limit: usize) -> usize {
        let count = self.batch.len().min(limit);
        buffer.extend(self.batch.items().drain(..count));
        count
    }

    fn poll_refill(&mut self, waker: Option<&Waker>) -> Poll<bool> {
        let batch = self.batch.items();
        if self.oversized {
            *batch = VecDeque::new();
        }
        let poll = self.chan.poll_batch(batch, waker);
        // This also holds for a large buffer with which the receiver goes idle.
        self.oversized =
            batch.capacity() * size_of::<T>() > KEPT_BYTES && batch.len() < batch.capacity() / 8;
        if self.oversized && batch.is_empty() {
            *batch = VecDeque::new();
        }
        poll
    }

    #[inline]
    fn free(&self, count: usize) {
        if self.bounded {
            self.chan.free(count);
        }
    }
}

impl<T> Drop for Inbox<T> {
    fn drop(&mut self) {
        let queued = self.chan.abandon();
        self.free(self.batch.len() + queued.len());
        // Oldest first. If a destructor panics, unwinding still drops all the others.
        self.batch.items().clear();
    }
}
