//! The buffer that a read fills.
//!
//! One invariant holds throughout: `filled <= initialized <= bytes.len()`, and the first
//! `initialized` bytes hold values.

#![allow(unsafe_code)]

use core::mem::MaybeUninit;
use core::{fmt, slice};

/// Borrowed memory for a read to fill, which need not be initialised first.
///
/// It has three stretches: the bytes that were read (*filled*), spare bytes that hold some value,
/// and spare bytes that hold none. The first two are *initialized*, the last two *unfilled*. Safe
/// code cannot see the third.
///
/// ```
/// use std::mem::MaybeUninit;
/// use tokaido::io::ReadBuf;
///
/// let mut memory = [MaybeUninit::uninit(); 8];
/// let mut buf = ReadBuf::uninit(&mut memory);
/// buf.put_slice(b"abc");
/// assert_eq!(buf.filled(), b"abc");
/// assert_eq!(buf.remaining(), 5);
/// ```
pub struct ReadBuf<'a> {
    bytes: &'a mut [MaybeUninit<u8>],
    filled: usize,
    initialized: usize,
}

impl<'a> ReadBuf<'a> {
    /// Wraps initialised memory. Nothing counts as filled yet.
    #[inline]
    pub fn new(buf: &'a mut [u8]) -> Self {
        // SAFETY: the layouts match, and no safe method makes a byte uninitialised again.
        let bytes = unsafe { slice::from_raw_parts_mut(buf.as_mut_ptr().cast(), buf.len()) };
        Self { filled: 0, initialized: bytes.len(), bytes }
    }

    /// Wraps memory that may hold no values.
    #[inline]
    pub fn uninit(buf: &'a mut [MaybeUninit<u8>]) -> Self {
        Self { bytes: buf, filled: 0, initialized: 0 }
    }

    /// The length of the whole memory.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.bytes.len()
    }

    /// How many more bytes fit.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.bytes.len() - self.filled
    }

    /// The bytes that were read.
    #[inline]
    pub fn filled(&self) -> &[u8] {
        &self.initialized()[..self.filled]
    }

    /// The bytes that were read, for changing in place.
    #[inline]
    pub fn filled_mut(&mut self) -> &mut [u8] {
        let end = self.filled;
        &mut self.initialized_mut()[..end]
    }

    /// Every byte that holds a value, the filled ones first.
    #[inline]
    pub fn initialized(&self) -> &[u8] {
        // SAFETY: by the invariant, that many bytes exist and hold values.
        unsafe { slice::from_raw_parts(self.bytes.as_ptr().cast(), self.initialized) }
    }

    /// Every byte that holds a value, for changing in place.
    #[inline]
    pub fn initialized_mut(&mut self) -> &mut [u8] {
        // SAFETY: by the invariant, that many bytes exist and hold values.
        unsafe { slice::from_raw_parts_mut(self.bytes.as_mut_ptr().cast(), self.initialized) }
    }

    /// A new buffer over at most `n` of the unfilled bytes. Filling it does not advance this one.
    #[inline]
    pub fn take(&mut self, n: usize) -> ReadBuf<'_> {
        let end = self.filled + n.min(self.remaining());
        ReadBuf::uninit(&mut self.bytes[self.filled..end])
    }

    /// The whole memory.
    ///
    /// # Safety
    ///
    /// A byte that holds a value must keep one. That may be true of any byte, not only of those
    /// in [`initialized`](Self::initialized).
    #[inline]
    pub unsafe fn inner_mut(&mut self) -> &mut [MaybeUninit<u8>] {
        self.bytes
    }

    /// The memory after the filled bytes.
    ///
    /// # Safety
    ///
    /// As for [`inner_mut`](Self::inner_mut).
    #[inline]
    pub unsafe fn unfilled_mut(&mut self) -> &mut [MaybeUninit<u8>] {
        &mut self.bytes[self.filled..]
    }

    /// The memory after the filled bytes, zeroed where it held no value.
    #[inline]
    pub fn initialize_unfilled(&mut self) -> &mut [u8] {
        let room = self.remaining();
        self.initialize_unfilled_to(room)
    }

    /// The `n` bytes after the filled ones, zeroed where they held no value.
    ///
    /// # Panics
    ///
    /// If fewer than `n` bytes remain.
    #[inline]
    #[track_caller]
    pub fn initialize_unfilled_to(&mut self, n: usize) -> &mut [u8] {
        assert!(n <= self.remaining(), "n overflows remaining");
        let wanted = self.filled..self.filled + n;
        if let Some(blank) = self.bytes.get_mut(self.initialized..wanted.end) {
            blank.fill(MaybeUninit::new(0));
            self.initialized = wanted.end;
        }
        &mut self.initialized_mut()[wanted]
    }

    /// Counts nothing as filled. The bytes keep their values.
    #[inline]
    pub fn clear(&mut self) {
        self.filled = 0;
    }

    /// Counts `n` more bytes as filled.
    ///
    /// # Panics
    ///
    /// If one of them is not initialised.
    #[inline]
    #[track_caller]
    pub fn advance(&mut self, n: usize) {
        self.set_filled(self.filled.checked_add(n).expect("filled overflow"));
    }

    /// Counts exactly the first `n` bytes as filled, which may be fewer than before.
    ///
    /// # Panics
    ///
    /// If one of them is not initialised.
    #[inline]
    #[track_caller]
    pub fn set_filled(&mut self, n: usize) {
        assert!(self.initialized >= n, "filled must not become larger than initialized");
        self.filled = n;
    }

    /// Records that the `n` bytes after the filled ones hold values. It never shrinks that stretch.
    ///
    /// # Safety
    ///
    /// Those bytes must exist, and must have been written.
    #[inline]
    pub unsafe fn assume_init(&mut self, n: usize) {
        self.initialized = self.initialized.max(self.filled + n);
    }

    /// Appends `buf` to the filled bytes.
    ///
    /// # Panics
    ///
    /// If it does not fit.
    #[inline]
    #[track_caller]
    pub fn put_slice(&mut self, buf: &[u8]) {
        let (length, room) = (buf.len(), self.remaining());
        assert!(
            length <= room,
            "buf.len() must fit in remaining(); buf.len() = {length}, remaining() = {room}"
        );
        self.put_prefix(buf);
    }

    /// Appends as much of `data` as fits, and returns how much that is.
    #[inline]
    pub(crate) fn put_prefix(&mut self, data: &[u8]) -> usize {
        let count = data.len().min(self.remaining());
        // SAFETY: the layouts match, and nothing is written through a shared slice.
        let data = unsafe { slice::from_raw_parts(data.as_ptr().cast(), count) };
        self.bytes[self.filled..][..count].copy_from_slice(data);
        self.filled += count;
        self.initialized = self.initialized.max(self.filled);
        count
    }
}

impl fmt::Debug for ReadBuf<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { bytes, filled, initialized } = self;
        f.debug_struct("ReadBuf")
            .field("filled", filled)
            .field("initialized", initialized)
            .field("capacity", &bytes.len())
            .finish()
    }
}

// SAFETY: the chunk is exactly the remaining memory, and `UninitSlice` can only write values.
#[cfg(any(feature = "io-util", feature = "portable"))]
unsafe impl bytes::BufMut for ReadBuf<'_> {
    fn remaining_mut(&self) -> usize {
        self.remaining()
    }

    fn chunk_mut(&mut self) -> &mut bytes::buf::UninitSlice {
        let spare = &mut self.bytes[self.filled..];
        // SAFETY: the pointer and the length are those of a slice that we borrow for as long.
        unsafe {
            bytes::buf::UninitSlice::from_raw_parts_mut(spare.as_mut_ptr().cast(), spare.len())
        }
    }

    unsafe fn advance_mut(&mut self, count: usize) {
        assert!(count <= self.remaining(), "cannot advance past the end of a ReadBuf");
        // SAFETY: the bytes exist, and the caller promises to have written them.
        unsafe { self.assume_init(count) };
        self.filled += count;
    }
}
