//! The pipes to and from a child.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::process::Stdio;
use std::task::{Context, Poll, ready};

use super::transport::Pipe;
use crate::io::{AsyncRead, AsyncWrite, ReadBuf};
use crate::sys::handle::lend_handle;

/// The pipe to a child's standard input. Dropping it, or shutting it down, ends the child's input.
///
/// After a shutdown, writes and conversions give [`io::ErrorKind::BrokenPipe`], and borrowing the
/// descriptor or handle panics.
///
/// Many programs print nothing until their input ends. So drop this before you wait for their
/// output.
///
/// # Examples
///
/// ```
/// use std::process::Stdio;
/// use tokaido::io::AsyncWriteExt;
/// use tokaido::process::Command;
///
/// # #[cfg(not(unix))] fn main() {}
/// # #[cfg(unix)]
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut cat = Command::new("cat").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
/// let mut input = cat.stdin.take().unwrap();
/// input.write_all(b"hello").await?;
/// drop(input);
///
/// assert_eq!(cat.wait_with_output().await?.stdout, b"hello");
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct ChildStdin(Option<Pipe>);

/// The pipe from a child's standard output.
///
/// [`Command::spawn`](super::Command::spawn) has an example that reads it line by line. It ends
/// only when the child, and each process that has inherited it from the child, has closed it.
#[derive(Debug)]
pub struct ChildStdout(Option<Pipe>);

/// The pipe from a child's standard error.
///
/// If both outputs are piped, read them at the same time. Otherwise the child may stop on the full
/// one while you wait on the other.
///
/// # Examples
///
/// ```
/// use std::process::Stdio;
/// use tokaido::io::AsyncReadExt;
/// use tokaido::process::Command;
///
/// # #[cfg(not(unix))] fn main() {}
/// # #[cfg(unix)]
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut child = Command::new("sh")
///     .args(["-c", "echo result; echo warning >&2"])
///     .stdout(Stdio::piped())
///     .stderr(Stdio::piped())
///     .spawn()?;
/// let (mut stdout, mut stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
///
/// let (mut out, mut err) = (String::new(), String::new());
/// tokaido::try_join!(stdout.read_to_string(&mut out), stderr.read_to_string(&mut err))?;
/// child.wait().await?;
/// assert_eq!((&*out, &*err), ("result\n", "warning\n"));
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct ChildStderr(Option<Pipe>);

/// Only a `ChildStdin` can lose its pipe.
const SHUT_DOWN: &str = "child stdin has been shut down";

fn open<P>(pipe: Option<P>) -> io::Result<P> {
    pipe.ok_or_else(|| io::Error::new(io::ErrorKind::BrokenPipe, SHUT_DOWN))
}

impl AsyncWrite for ChildStdin {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(&buf[..buf.len().min(i32::MAX as usize)])])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        open(self.0.as_mut())?.poll_write(cx, bufs)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.0.as_mut().map_or(Poll::Ready(Ok(())), |pipe| pipe.poll_flush(cx))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let flushed = ready!(self.as_mut().poll_flush(cx));
        self.0 = None;
        Poll::Ready(flushed)
    }
}

macro_rules! readable {
    ($($name:ident),*) => {$(
        impl AsyncRead for $name {
            fn poll_read(
                mut self: Pin<&mut Self>,
                cx: &mut Context<'_>,
                buf: &mut ReadBuf<'_>,
            ) -> Poll<io::Result<()>> {
                open(self.0.as_mut())?.poll_read(cx, buf)
            }
        }
    )*};
}

readable!(ChildStdout, ChildStderr);

macro_rules! convertible {
    ($($name:ident),*) => {$(
        impl $name {
            /// Takes over the pipe of a child that the standard library has started.
            ///
            /// # Panics
            ///
            /// On Unix with `TOKAIDO_STRICT=1`, this panics outside a runtime that has I/O enabled.
            #[track_caller]
            pub fn from_std(inner: std::process::$name) -> io::Result<Self> {
                Ok(Self(Some(Pipe::new(inner.into())?)))
            }

            /// Returns the descriptor, in blocking mode.
            #[cfg(unix)]
            pub fn into_owned_fd(self) -> io::Result<std::os::fd::OwnedFd> {
                open(self.0)?.into_blocking()
            }

            /// Returns the handle.
            #[cfg(windows)]
            pub fn into_owned_handle(self) -> io::Result<std::os::windows::io::OwnedHandle> {
                open(self.0)?.into_blocking()
            }
        }

        impl TryInto<Stdio> for $name {
            type Error = io::Error;

            fn try_into(self) -> io::Result<Stdio> {
                open(self.0)?.into_blocking().map(Stdio::from)
            }
        }

        lend_handle!($name, self => self.0.as_ref().expect(SHUT_DOWN).file());
    )*};
}

convertible!(ChildStdin, ChildStdout, ChildStderr);
