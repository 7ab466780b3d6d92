//! A queue of messages whose memory follows its length.
//!
//! One growing buffer would be up to twice as large as its contents, and could not give any of that
//! back before it was empty. So a long queue is a list of chunks, each freed once it has been read.

use alloc::collections::{LinkedList, VecDeque};
use alloc::vec::Vec;
use core::mem;

/// The room in a short queue's chunks, and the most that an empty queue keeps.
const SMALL_CHUNK: usize = 32;
const LARGE_CHUNK: usize = 256;
const LARGE_CHUNK_BYTES: usize = 4096;

#[repr(C)]
pub(super) struct Queue<T> {
    newest: VecDeque<T>,
    /// Oldest first. None is empty.
    older: LinkedList<VecDeque<T>>,
    older_len: usize,
}

#[allow(unsafe_code)]
// SAFETY: `&self` gives the length, and nothing of `T`.
unsafe impl<T> Sync for Queue<T> {}

impl<T> Queue<T> {
    pub(super) const fn new() -> Self {
        Self { older: LinkedList::new(), newest: VecDeque::new(), older_len: 0 }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.older_len + self.newest.len()
    }

    /// If the queue has to grow, it makes room for the `expected` length at once.
    #[inline]
    pub(super) fn push(&mut self, message: T, expected: u16) {
        if self.newest.len() == self.newest.capacity() {
            self.make_room(expected.into());
        }
        self.newest.push_back(message);
    }

    #[inline(never)]
    fn make_room(&mut self, expected: usize) {
        // Large chunks spend less on links. This much unused room is half a byte for each message.
        let affordable = self.len() / (2 * size_of::<T>().max(1));
        // Chunks of one size can take each other's place in the allocator, so that size comes early.
        let largest = (LARGE_CHUNK_BYTES / size_of::<T>().max(1)).min(LARGE_CHUNK);
        let room = expected.saturating_sub(self.len()).max(affordable).min(largest);
        if self.newest.len() >= SMALL_CHUNK {
            let chunk = VecDeque::with_capacity(room.max(SMALL_CHUNK));
            self.older_len += self.newest.len();
            self.older.push_back(mem::replace(&mut self.newest, chunk));
        } else if room > SMALL_CHUNK {
            self.newest.reserve_exact(room);
        }
    }

    /// Moves all the messages to the empty `batch`, whose buffer it takes in exchange, and updates
    /// the length that is `expected` of the next. A run of short batches writes only `newest`.
    #[inline]
    pub(super) fn move_to(&mut self, batch: &mut Self, expected: &mut u16) {
        let is_long = self.len() > SMALL_CHUNK;
        if is_long || *expected > 0 {
            *expected = if is_long { self.len().min(LARGE_CHUNK) as u16 } else { 0 };
            mem::swap(self, batch);
        } else {
            mem::swap(&mut self.newest, &mut batch.newest);
        }
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<T> {
        let message = self.oldest().pop_front()?;
        self.note_taken(1);
        Some(message)
    }

    /// Moves up to `limit` messages to `buffer`, and returns how many.
    pub(super) fn pop_many(&mut self, buffer: &mut Vec<T>, limit: usize) -> usize {
        let total = self.len().min(limit);
        buffer.reserve(total);
        let mut left = total;
        while left > 0 {
            let count = self.oldest().len().min(left);
            buffer.extend(self.oldest().drain(..count));
            self.note_taken(count);
            left -= count;
        }
        total
    }

    #[inline]
    fn oldest(&mut self) -> &mut VecDeque<T> {
        self.older.front_mut().unwrap_or(&mut self.newest)
    }

    /// Accounts for `count` messages that have left the oldest chunk, and frees that if it is spent.
    #[inline]
    fn note_taken(&mut self, count: usize) {
        if let Some(chunk) = self.older.front() {
            self.older_len -= count;
            if chunk.is_empty() {
                self.older.pop_front();
            }
        } else if self.newest.is_empty() && self.newest.capacity() > SMALL_CHUNK {
            self.newest = VecDeque::new();
        }
    }
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self::new()
    }
}
