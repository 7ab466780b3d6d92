//! One stream as a reader and a writer.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};

use crate::io::delegate::delegate;
use crate::io::{AsyncRead, AsyncWrite};

const POISONED: &str = "a split stream was used after it had panicked";

/// Parts a stream into a reader and a writer, which different tasks can own.
///
/// The halves take turns under a lock, held for one poll at a time. Sockets have `split` methods of
/// their own, which need none. The stream is dropped with the second half.
///
/// ```
/// use tokaido::io::{self, AsyncReadExt, AsyncWriteExt};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> io::Result<()> {
/// let (mut client, server) = io::duplex(64);
/// let (mut requests, mut answers) = io::split(server);
/// tokaido::spawn(async move { io::copy(&mut requests, &mut answers).await });
///
/// client.write_u32(7).await?;
/// assert_eq!(client.read_u32().await?, 7);
/// # Ok(())
/// # }
/// ```
pub fn split<T: AsyncRead + AsyncWrite>(stream: T) -> (ReadHalf<T>, WriteHalf<T>) {
    let vectored = stream.is_write_vectored();
    let stream = Arc::new(Mutex::new(Box::pin(stream)));
    (ReadHalf { stream: Share(stream.clone()) }, WriteHalf { stream: Share(stream), vectored })
}

/// One of the two owners of a stream.
struct Share<T>(Arc<Mutex<Pin<Box<T>>>>);

// SAFETY: `lock` takes `&mut self`, so a shared reference can only compare addresses. The bound is
// tokio's.
#[allow(unsafe_code)]
unsafe impl<T: Sync> Sync for Share<T> {}

impl<T> Share<T> {
    fn lock(&mut self) -> MutexGuard<'_, Pin<Box<T>>> {
        self.0.lock().expect(POISONED)
    }
}

/// The reading half of a stream, from [`split`].
pub struct ReadHalf<T> {
    stream: Share<T>,
}

/// The writing half of a stream, from [`split`].
pub struct WriteHalf<T> {
    stream: Share<T>,
    vectored: bool,
}

impl<T> ReadHalf<T> {
    /// Whether `other` came from the same call of [`split`].
    pub fn is_pair_of(&self, other: &WriteHalf<T>) -> bool {
        Arc::ptr_eq(&self.stream.0, &other.stream.0)
    }

    /// Puts the halves together, and returns the stream.
    ///
    /// The stream has been pinned, so only one that is `Unpin` can be moved out:
    ///
    /// ```compile_fail,E0277
    /// use tokaido::io::{ReadHalf, WriteHalf};
    ///
    /// fn reunite<T>(reader: ReadHalf<T>, writer: WriteHalf<T>) -> T {
    ///     reader.unsplit(writer)
    /// }
    /// ```
    ///
    /// # Panics
    ///
    /// If the halves are not [a pair](Self::is_pair_of).
    #[track_caller]
    pub fn unsplit(self, wr: WriteHalf<T>) -> T
    where
        T: Unpin,
    {
        assert!(self.is_pair_of(&wr), "Unrelated `split::Write` passed to `split::Read::unsplit`.");
        drop(wr);
        let stream = Arc::into_inner(self.stream.0).expect("a stream has only two halves");
        *Pin::into_inner(stream.into_inner().expect(POISONED))
    }
}

impl<T> WriteHalf<T> {
    /// Whether `other` came from the same call of [`split`].
    pub fn is_pair_of(&self, other: &ReadHalf<T>) -> bool {
        other.is_pair_of(self)
    }
}

impl<T: AsyncRead> AsyncRead for ReadHalf<T> {
    delegate!(AsyncRead, |self| self.get_mut().stream.lock().as_mut());
}

impl<T: AsyncWrite> AsyncWrite for WriteHalf<T> {
    delegate!(AsyncWrite, |self| self.get_mut().stream.lock().as_mut(), vectored: self.vectored);
}

impl<T: fmt::Debug> fmt::Debug for ReadHalf<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("split::ReadHalf")
    }
}

impl<T: fmt::Debug> fmt::Debug for WriteHalf<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("split::WriteHalf")
    }
}
