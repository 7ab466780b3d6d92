use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};

use super::require_pipe;
use crate::engine::source::Source;
use crate::io::Interest;
use crate::net::shared::{async_read, async_write, methods};
use crate::sys::descriptor::set_nonblocking;
use crate::sys::handle::lend_handle;
use crate::sys::net::pipe::{self as sys, Access};

const SHUT_DOWN: &str = "pipe sender has been shut down";

/// Makes an anonymous pipe.
///
/// To give one end to a child process, turn it into a descriptor with `into_blocking_fd`.
///
/// # Examples
///
/// This reads a child's standard output and standard error as one stream:
///
/// ```
/// use tokaido::io::AsyncReadExt;
/// use tokaido::process::Command;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let (sender, mut receiver) = tokaido::net::unix::pipe::pipe()?;
/// let output = sender.into_blocking_fd()?;
///
/// // The command holds the writing ends. The read finishes only because it is dropped here.
/// let mut child = Command::new("sh")
///     .args(["-c", "echo out; echo err >&2"])
///     .stdout(output.try_clone()?)
///     .stderr(output)
///     .spawn()?;
///
/// let mut text = String::new();
/// receiver.read_to_string(&mut text).await?;
/// child.wait().await?;
/// assert_eq!(text, "out\nerr\n");
/// # Ok(())
/// # }
/// ```
#[track_caller]
pub fn pipe() -> io::Result<(Sender, Receiver)> {
    let [reading, writing] = sys::open()?;
    Ok((Sender { io: Some(Source::lazy(writing)?) }, Receiver { io: Source::lazy(reading)? }))
}

/// The writing end of a pipe.
///
/// Shutting it down closes it, as dropping does. From then on its methods fail with `BrokenPipe`,
/// and asking for its descriptor panics.
///
/// A write also fails with `BrokenPipe` once no reading end is open.
///
/// # Examples
///
/// ```
/// use std::io::ErrorKind;
/// use tokaido::io::AsyncWriteExt;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let (mut sender, receiver) = tokaido::net::unix::pipe::pipe()?;
/// drop(receiver);
/// assert_eq!(sender.write_all(b"lost").await.unwrap_err().kind(), ErrorKind::BrokenPipe);
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Sender {
    /// `None` once it is shut down.
    io: Option<Source<File>>,
}

/// The reading end of a pipe. It reaches the end of the file once no writing end is open.
#[derive(Debug)]
pub struct Receiver {
    io: Source<File>,
}

/// What the two ends have in common.
macro_rules! end {
    ($type:ty, $interest:expr, $access:expr, $self:ident => $borrowed:expr, $owned:expr) => {
        impl $type {
            /// Takes over a pipe or FIFO, and puts it in non-blocking mode.
            ///
            /// It fails with `InvalidInput` if `file` is anything else, or is not open for this
            /// direction.
            #[track_caller]
            pub fn from_file(file: File) -> io::Result<Self> {
                require_pipe(&file)?;
                sys::require_access(&file, $access)?;
                set_nonblocking(file.as_fd(), true)?;
                Self::from_file_unchecked(file)
            }

            /// Like [`from_file`](Self::from_file), but takes a descriptor.
            #[track_caller]
            pub fn from_owned_fd(owned_fd: OwnedFd) -> io::Result<Self> {
                Self::from_file(owned_fd.into())
            }

            /// Like [`from_file`](Self::from_file), but checks and changes nothing.
            ///
            /// The file must be in non-blocking mode, or each operation would stall a worker.
            #[track_caller]
            pub fn from_file_unchecked(file: File) -> io::Result<Self> {
                Ok(Self { io: Source::new(file, $interest)?.into() })
            }

            /// Like [`from_file_unchecked`](Self::from_file_unchecked), but takes a descriptor.
            #[track_caller]
            pub fn from_owned_fd_unchecked(owned_fd: OwnedFd) -> io::Result<Self> {
                Self::from_file_unchecked(owned_fd.into())
            }

            /// Turns this into a descriptor in blocking mode, as a child process expects.
            pub fn into_blocking_fd($self) -> io::Result<OwnedFd> {
                let file = $owned.into_inner()?;
                set_nonblocking(file.as_fd(), false)?;
                Ok(file.into())
            }

            /// Turns this into a descriptor, still in non-blocking mode.
            pub fn into_nonblocking_fd($self) -> io::Result<OwnedFd> {
                $owned.into_inner().map(OwnedFd::from)
            }

            /// Runs `f`, a non-blocking system call of your own, if this end is ready.
            ///
            /// If it is not, this fails with `WouldBlock` and does not call `f`. A `WouldBlock`
            /// from `f` clears the readiness, so `f` must return it only when the system did.
            pub fn try_io<R>(&$self, f: impl FnOnce() -> io::Result<R>) -> io::Result<R> {
                $borrowed.try_custom_io($interest, f)
            }
        }
    };
}

end!(Sender, Interest::WRITABLE, Access::Write, self => self.open()?, self.io.ok_or_else(shut_down)?);

methods! {
    Sender, self => self.open()?;
    readiness: ready, writable, poll_write_ready;
    stream: try_write;
}

async_write!(Sender, self => self.open()?);
lend_handle!(Sender, self => self.io.as_ref().expect(SHUT_DOWN).get_ref());

impl Sender {
    #[inline]
    fn open(&self) -> io::Result<&Source<File>> {
        self.io.as_ref().ok_or_else(shut_down)
    }

    fn end_writing(&mut self) -> io::Result<()> {
        self.io = None;
        Ok(())
    }
}

fn shut_down() -> io::Error {
    io::Error::new(io::ErrorKind::BrokenPipe, SHUT_DOWN)
}

end!(Receiver, Interest::READABLE, Access::Read, self => self.io, self.io);

methods! {
    Receiver, self => self.io;
    readiness: ready, readable, poll_read_ready;
    stream: try_read;
}

async_read!(Receiver, self => self.io, poll_read);
lend_handle!(Receiver, self => self.io.get_ref());
