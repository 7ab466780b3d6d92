//! The receiver's own batch of messages, which it hands out without the lock.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::mem;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::task::{Poll, Waker, ready};

use super::chan::{Chan, UNBOUNDED};
use super::queue::Queue;

pub(super) struct Inbox<T> {
    pub(super) chan: Arc<Chan<T>>,
    batch: Queue<T>,
    /// A copy, since the channel's own is on a cache line that senders write.
    bounded: bool,
    /// The last refill found nothing.
    has_waited: bool,
    /// The last batch had to be waited for, so most likely the next has too.
    expects_to_wait: bool,
}

// Messages are only ever moved, so none is pinned, and a panic leaves none half changed.
impl<T> Unpin for Inbox<T> {}
impl<T> UnwindSafe for Inbox<T> {}
impl<T> RefUnwindSafe for Inbox<T> {}

impl<T> Inbox<T> {
    pub(super) fn new(chan: Arc<Chan<T>>) -> Self {
        let bounded = chan.capacity != UNBOUNDED;
        Self { chan, batch: Queue::new(), bounded, has_waited: false, expects_to_wait: true }
    }

    /// The next message, or `None` at the end. If it is pending, `waker` is woken for the next.
    #[inline]
    pub(super) fn poll_one(&mut self, waker: Option<&Waker>) -> Poll<Option<T>> {
        if self.batch.len() == 0 && !ready!(self.poll_refill(waker)) {
            return Poll::Ready(None);
        }
        let message = self.batch.pop();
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
        let mut moved = self.batch.pop_many(buffer, limit);
        if moved < limit {
            match self.poll_refill((moved == 0).then_some(waker)) {
                Poll::Pending if moved == 0 => return Poll::Pending,
                _ => moved += self.batch.pop_many(buffer, limit - moved),
            }
        }
        self.free(moved);
        Poll::Ready(moved)
    }

    pub(super) fn len(&self) -> usize {
        self.batch.len() + self.chan.queued()
    }

    #[inline(never)]
    fn poll_refill(&mut self, waker: Option<&Waker>) -> Poll<bool> {
        let poll = self.chan.poll_batch(&mut self.batch, waker, self.expects_to_wait);
        self.expects_to_wait = self.has_waited && poll.is_ready();
        self.has_waited = poll.is_pending();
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
        drop(mem::take(&mut self.batch));
    }
}
