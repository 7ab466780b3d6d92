//! Receiving into any kind of buffer, without zeroing it first.

#![allow(unsafe_code)]

use std::io;
use std::mem::MaybeUninit;

use socket2::{SockAddr, Socket};

use crate::io::ReadBuf;

type Space = [MaybeUninit<u8>];

/// Somewhere to put received bytes.
pub(crate) trait Buffer {
    /// Lends the free space to `fill`, and keeps as many bytes as it reports.
    ///
    /// # Safety
    ///
    /// `fill` must initialise that many bytes at the start of the space, and de-initialise none.
    unsafe fn fill(self, fill: impl FnOnce(&mut Space) -> io::Result<usize>) -> io::Result<usize>;
}

impl Buffer for &mut [u8] {
    #[inline]
    unsafe fn fill(self, fill: impl FnOnce(&mut Space) -> io::Result<usize>) -> io::Result<usize> {
        // SAFETY: the two slices have one layout, and `fill` de-initialises nothing.
        fill(unsafe { &mut *(std::ptr::from_mut(self) as *mut Space) })
    }
}

impl Buffer for &mut ReadBuf<'_> {
    #[inline]
    unsafe fn fill(self, fill: impl FnOnce(&mut Space) -> io::Result<usize>) -> io::Result<usize> {
        // SAFETY: `fill` de-initialises nothing.
        let count = fill(unsafe { self.unfilled_mut() })?;
        // SAFETY: `fill` initialised `count` bytes.
        unsafe { self.assume_init(count) };
        self.advance(count);
        Ok(count)
    }
}

/// The spare room of a [`bytes::BufMut`].
#[cfg(feature = "io-util")]
pub(crate) struct Spare<'a, B>(pub(crate) &'a mut B);

#[cfg(feature = "io-util")]
impl<B: bytes::BufMut> Buffer for Spare<'_, B> {
    unsafe fn fill(self, fill: impl FnOnce(&mut Space) -> io::Result<usize>) -> io::Result<usize> {
        // SAFETY: `fill` de-initialises nothing.
        let count = fill(unsafe { self.0.chunk_mut().as_uninit_slice_mut() })?;
        // SAFETY: `fill` initialised `count` bytes of that chunk.
        unsafe { self.0.advance_mut(count) };
        Ok(count)
    }
}

/// Whether received data leaves the socket's queue.
#[derive(Clone, Copy)]
pub(crate) enum Mode {
    Take,
    Peek,
}

/// Receives once, and returns the count of bytes.
#[inline]
pub(crate) fn recv(socket: &Socket, buffer: impl Buffer, mode: Mode) -> io::Result<usize> {
    let receive = |space: &mut Space| match mode {
        Mode::Take => socket.recv(space),
        Mode::Peek => socket.peek(space),
    };
    // SAFETY: the system wrote the bytes that it counts, and socket2 de-initialises none.
    unsafe { buffer.fill(receive) }
}

/// Receives one datagram, and returns the count of bytes and the sender.
#[inline]
pub(crate) fn recv_from<A: Address>(
    socket: &Socket,
    buffer: impl Buffer,
    mode: Mode,
) -> io::Result<(usize, A)> {
    let mut sender = None;
    let receive = |space: &mut Space| {
        let (count, addr) = match mode {
            Mode::Take => socket.recv_from(space),
            Mode::Peek => socket.peek_from(space),
        }?;
        sender = Some(A::from_raw(&addr)?);
        Ok(count)
    };
    // SAFETY: as in `recv`.
    let count = unsafe { buffer.fill(receive) }?;
    Ok((count, sender.expect("a filled buffer has a sender")))
}

/// The address type of a family of sockets.
pub(crate) trait Address: Sized {
    fn from_raw(raw: &SockAddr) -> io::Result<Self>;
}

impl Address for std::net::SocketAddr {
    #[inline]
    fn from_raw(raw: &SockAddr) -> io::Result<Self> {
        raw.as_socket().ok_or_else(|| {
            io::Error::new(io::ErrorKind::InvalidInput, "the address is neither IPv4 nor IPv6")
        })
    }
}

/// A byte stream that can read without zeroing its buffer first.
#[cfg(feature = "io-util")]
pub(crate) trait ReadInto {
    /// Reads once, and returns the count of bytes.
    fn read_into(&self, buf: &mut ReadBuf<'_>) -> io::Result<usize>;

    fn read_into_spare(&self, buffer: &mut impl bytes::BufMut) -> io::Result<usize> {
        let read = |space: &mut Space| {
            let mut buf = ReadBuf::uninit(space);
            self.read_into(&mut buf).map(|_| buf.filled().len())
        };
        // SAFETY: a `ReadBuf` de-initialises nothing, and what it counts as filled holds values.
        // None of this crate's streams puts another `ReadBuf` in its place.
        unsafe { Spare(buffer).fill(read) }
    }
}

#[cfg(feature = "io-util")]
impl ReadInto for std::net::TcpStream {
    fn read_into(&self, buf: &mut ReadBuf<'_>) -> io::Result<usize> {
        crate::sys::poll::recv(self, buf)
    }
}
