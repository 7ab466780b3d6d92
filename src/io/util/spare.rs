//! Reads into the spare room of a `Vec`, a `BufMut` or another `ReadBuf`, without zeroing it.

#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::pin::Pin;
use core::task::{Context, Poll};

use bytes::BufMut;

use crate::io::{AsyncRead, ReadBuf};
use crate::sys::io;

/// The least room that a read into a vector is offered.
const LEAST_ROOM: usize = 32;

/// Reads once into `room`, and returns how many bytes at its start were filled.
///
/// `initialized` counts the bytes at the start of `room` that hold values. It is kept up to date
/// whatever the outcome, so that a reader that zeroes its buffer does so once.
///
/// # Safety
///
/// On entry, `initialized` must be true of `room`.
unsafe fn read_into<R: AsyncRead + ?Sized>(
    reader: Pin<&mut R>,
    cx: &mut Context<'_>,
    room: &mut [MaybeUninit<u8>],
    initialized: &mut usize,
) -> Poll<io::Result<usize>> {
    let place = (room.as_ptr().cast::<u8>(), room.len());
    let mut lent = ReadBuf::uninit(room);
    // SAFETY: the caller's promise.
    unsafe { lent.assume_init(*initialized) };
    let outcome = reader.poll_read(cx, &mut lent);
    // Safe code can swap in another buffer, whose counts say nothing about our memory.
    assert!(place == (lent.filled().as_ptr(), lent.capacity()), "the reader replaced its ReadBuf");
    *initialized = lent.initialized().len();
    outcome.map_ok(|()| lent.filled().len())
}

/// Reads once into the next chunk of `buffer`, and advances it.
pub(super) fn read_into_chunk<R: AsyncRead + ?Sized, B: BufMut + ?Sized>(
    reader: Pin<&mut R>,
    cx: &mut Context<'_>,
    buffer: &mut B,
) -> Poll<io::Result<usize>> {
    let chunk = buffer.chunk_mut();
    // SAFETY: these are the chunk's own pointer and length, and a `ReadBuf` never makes a byte
    // uninitialised.
    let room = unsafe { core::slice::from_raw_parts_mut(chunk.as_mut_ptr().cast(), chunk.len()) };
    // SAFETY: no byte is claimed to hold a value.
    let outcome = unsafe { read_into(reader, cx, room, &mut 0) };
    // SAFETY: the reader filled that many bytes at the start of the chunk.
    outcome.map_ok(|count| unsafe {
        buffer.advance_mut(count);
        count
    })
}

/// Reads once, at most `limit` bytes, into `out`.
pub(super) fn read_at_most<R: AsyncRead + ?Sized>(
    reader: Pin<&mut R>,
    cx: &mut Context<'_>,
    out: &mut ReadBuf<'_>,
    limit: usize,
) -> Poll<io::Result<usize>> {
    let limit = limit.min(out.remaining());
    let mut initialized = limit.min(out.initialized().len() - out.filled().len());
    // SAFETY: a `ReadBuf` never makes a byte uninitialised, `out` vouches for `initialized` before
    // the read, and `read_into` does after it.
    let outcome = unsafe {
        let outcome = read_into(reader, cx, &mut out.unfilled_mut()[..limit], &mut initialized);
        out.assume_init(initialized);
        outcome
    };
    outcome.map_ok(|count| {
        out.advance(count);
        count
    })
}

/// A vector that reads append to. `V` is the vector or a mutable reference to it.
#[derive(Debug)]
pub(super) struct Growing<V> {
    vector: V,
    /// How many bytes past the vector's length hold values.
    initialized: usize,
    first_capacity: usize,
}

/// The two ways to hold a vector that let nobody else change it.
pub(super) trait Exclusive {
    fn vector(&mut self) -> &mut Vec<u8>;
}

impl Exclusive for Vec<u8> {
    fn vector(&mut self) -> &mut Vec<u8> {
        self
    }
}

impl Exclusive for &mut Vec<u8> {
    fn vector(&mut self) -> &mut Vec<u8> {
        self
    }
}

impl<V: Exclusive> Growing<V> {
    pub(super) fn new(mut vector: V) -> Self {
        Self { first_capacity: vector.vector().capacity(), vector, initialized: 0 }
    }

    /// Lends the vector out, and forgets what was known of its spare room.
    pub(super) fn get_mut(&mut self) -> &mut Vec<u8> {
        self.initialized = 0;
        self.vector.vector()
    }

    /// Reads once, and returns how many bytes that appended.
    pub(super) fn poll_append<R: AsyncRead + ?Sized>(
        &mut self,
        reader: Pin<&mut R>,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<usize>> {
        let vector = self.vector.vector();
        let (length, capacity) = (vector.len(), vector.capacity());
        if capacity - length < LEAST_ROOM {
            if capacity == self.first_capacity && capacity >= LEAST_ROOM {
                return self.poll_probe(reader, cx);
            }
            self.get_mut().reserve(LEAST_ROOM);
        }

        let vector = self.vector.vector();
        let room = vector.spare_capacity_mut();
        // SAFETY: the count is that of the last read, and any other use of the vector resets it.
        let outcome = unsafe { read_into(reader, cx, room, &mut self.initialized) };
        outcome.map_ok(|count| {
            // SAFETY: the reader filled that many bytes of the spare capacity.
            unsafe { vector.set_len(length + count) };
            self.initialized -= count;
            count
        })
    }

    /// Reads by way of the stack. A caller who sized the vector to fit should not see it doubled
    /// only to find the end of the stream.
    fn poll_probe<R: AsyncRead + ?Sized>(
        &mut self,
        reader: Pin<&mut R>,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<usize>> {
        let mut stack = [MaybeUninit::uninit(); LEAST_ROOM];
        let mut probe = ReadBuf::uninit(&mut stack);
        reader.poll_read(cx, &mut probe).map_ok(|()| {
            self.get_mut().extend_from_slice(probe.filled());
            probe.filled().len()
        })
    }
}
