//! Between `futures_io` and `tokaido::portable`.

use std::future::poll_fn;
use std::io::{self, SeekFrom};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::{fmt, mem};

use futures_io::{AsyncRead, AsyncSeek, AsyncWrite};
use tokaido::portable::{self, Read, Seek, Write};

use crate::Compat;
use crate::waiters::{Role, Waiters};

impl<T: AsyncRead + Unpin + Send> Read for Compat<T> {
    async fn read(&mut self, buf: &mut [u8]) -> portable::Result<usize> {
        Ok(poll_fn(|cx| Pin::new(self.get_mut()).poll_read(cx, buf)).await?)
    }
}

impl<T: AsyncWrite + Unpin + Send> Write for Compat<T> {
    async fn write(&mut self, buf: &[u8]) -> portable::Result<usize> {
        Ok(poll_fn(|cx| Pin::new(self.get_mut()).poll_write(cx, buf)).await?)
    }

    async fn flush(&mut self) -> portable::Result<()> {
        Ok(poll_fn(|cx| Pin::new(self.get_mut()).poll_flush(cx)).await?)
    }
}

impl<T: AsyncSeek + Unpin + Send> Seek for Compat<T> {
    async fn seek(&mut self, position: portable::SeekFrom) -> portable::Result<u64> {
        Ok(poll_fn(|cx| Pin::new(self.get_mut()).poll_seek(cx, position.into())).await?)
    }
}

/// The most that one read or write moves.
const MOST: usize = 64 * 1024;

/// Gives a portable file, or any portable reader, writer or seeker, the traits of futures-io.
///
/// A portable call borrows its bytes until it ends, and a poll only until it returns. So, unlike
/// [`Compat`], this copies through a buffer, and runs one call at a time: a read that waits holds
/// up a write. A write is accepted before it is done, so **flush before you drop it**; a failure is
/// reported by the next call.
///
/// Bytes that a cancelled read fetched go to the next read. A write would land after them, so it
/// fails with `InvalidInput` until they are read or a seek has dropped them.
///
/// ```
/// use tokaido::portable::{FileSystem, MemoryFileSystem};
/// use tokaido_compat::FromPortable;
///
/// # futures::executor::block_on(async {
/// let files = MemoryFileSystem::new();
/// let mut file = FromPortable::new(files.create("greeting").await?);
/// futures::io::copy(&b"hello"[..], &mut file).await?;
/// assert_eq!(files.read("greeting").await?, b"hello");
/// # std::io::Result::Ok(())
/// # }).unwrap();
/// ```
pub struct FromPortable<T>(State<T>);

enum State<T> {
    Idle(Parts<T>),
    Busy(Pin<Box<dyn Future<Output = Ended<T>> + Send>>, Arc<Waiters>),
    /// A call panicked, and took the parts with it.
    Lost,
}

/// What a call owns while it runs.
struct Parts<T> {
    inner: T,
    /// Between calls, the bytes that were fetched and not yet handed out.
    bytes: Vec<u8>,
}

/// What a call gives back.
type Ended<T> = (Parts<T>, portable::Result<Done>);

/// Which call has ended.
enum Done {
    Read,
    Write,
    Flush,
    Seek { target: SeekFrom, offset: u64 },
}

// The stream is only ever pinned inside a call's box.
impl<T> Unpin for FromPortable<T> {}

impl<T> FromPortable<T> {
    /// Wraps `inner`.
    pub const fn new(inner: T) -> Self {
        Self(State::Idle(Parts { inner, bytes: Vec::new() }))
    }

    /// Waits for the call under way, if any, and returns the stream or that call's error.
    pub async fn into_inner(mut self) -> io::Result<T> {
        poll_fn(|cx| self.poll_idle(cx, Role::Writer)).await?;
        Ok(self.take().inner)
    }

    /// Waits for the call under way, and tells which it was.
    fn poll_idle(&mut self, cx: &Context<'_>, role: Role) -> Poll<io::Result<Option<Done>>> {
        let (state, outcome) = match mem::replace(&mut self.0, State::Lost) {
            State::Busy(mut call, waiters) => match waiters.poll(call.as_mut(), cx, role) {
                Poll::Ready((parts, done)) => (State::Idle(parts), Poll::Ready(done.map(Some))),
                Poll::Pending => (State::Busy(call, waiters), Poll::Pending),
            },
            State::Lost => return Poll::Ready(Err(io::Error::other("the stream has panicked"))),
            idle => (idle, Poll::Ready(Ok(None))),
        };
        self.0 = state;
        outcome.map_err(io::Error::from)
    }

    fn take(&mut self) -> Parts<T> {
        match mem::replace(&mut self.0, State::Lost) {
            State::Idle(parts) => parts,
            _ => unreachable!("`poll_idle` comes first"),
        }
    }

    fn unread(&mut self) -> &mut Vec<u8> {
        match &mut self.0 {
            State::Idle(parts) => &mut parts.bytes,
            _ => unreachable!("`poll_idle` comes first"),
        }
    }

    fn start<F>(&mut self, call: impl FnOnce(Parts<T>) -> F)
    where
        F: Future<Output = Ended<T>> + Send + 'static,
    {
        self.0 = State::Busy(Box::pin(call(self.take())), Arc::default());
    }
}

impl<T: Read + 'static> AsyncRead for FromPortable<T> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        loop {
            let done = ready!(self.poll_idle(cx, Role::Reader))?;
            let unread = self.unread();
            if matches!(done, Some(Done::Read)) || !unread.is_empty() || buf.is_empty() {
                let count = unread.len().min(buf.len());
                buf[..count].copy_from_slice(unread.drain(..count).as_slice());
                return Poll::Ready(Ok(count));
            }
            unread.resize(buf.len().min(MOST), 0);
            self.start(|mut parts| async move {
                let count = parts.inner.read(&mut parts.bytes).await;
                parts.bytes.truncate(*count.as_ref().unwrap_or(&0));
                (parts, count.map(|_| Done::Read))
            });
        }
    }
}

impl<T: Write + 'static> AsyncWrite for FromPortable<T> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        ready!(self.poll_idle(cx, Role::Writer))?;
        if !self.unread().is_empty() {
            let message =
                "a cancelled read has moved the position: read on, or seek, before writing";
            return Poll::Ready(Err(io::Error::new(io::ErrorKind::InvalidInput, message)));
        }
        let count = buf.len().min(MOST);
        self.unread().extend_from_slice(&buf[..count]);
        self.start(|mut parts| async move {
            let written = parts.inner.write_all(&parts.bytes).await;
            parts.bytes.clear();
            (parts, written.map(|()| Done::Write))
        });
        // Get it under way. The bytes are ours now, whether or not it has to wait.
        let _: Poll<Option<Done>> = self.poll_idle(cx, Role::Writer)?;
        Poll::Ready(Ok(count))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while !matches!(ready!(self.poll_idle(cx, Role::Writer))?, Some(Done::Flush)) {
            self.start(|mut parts| async move {
                let flushed = parts.inner.flush().await;
                (parts, flushed.map(|()| Done::Flush))
            });
        }
        Poll::Ready(Ok(()))
    }

    fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(cx)
    }
}

impl<T: Seek + 'static> AsyncSeek for FromPortable<T> {
    fn poll_seek(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        pos: SeekFrom,
    ) -> Poll<io::Result<u64>> {
        loop {
            match ready!(self.poll_idle(cx, Role::Seeker))? {
                Some(Done::Seek { target, offset }) if target == pos => {
                    return Poll::Ready(Ok(offset));
                }
                _ => self.start(|mut parts| async move {
                    // The stream is ahead of its user by the unread bytes.
                    let corrected = match pos {
                        SeekFrom::Current(by) => {
                            SeekFrom::Current(by.saturating_sub(parts.bytes.len() as i64))
                        }
                        absolute => absolute,
                    };
                    let offset = parts.inner.seek(corrected.into()).await;
                    if offset.is_ok() {
                        parts.bytes.clear();
                    }
                    (parts, offset.map(|offset| Done::Seek { target: pos, offset }))
                }),
            }
        }
    }
}

impl<T> fmt::Debug for FromPortable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FromPortable").field("busy", &matches!(self.0, State::Busy(..))).finish()
    }
}
