//! Readiness for any file descriptor that Unix can poll.
//!
//! [`AsyncFd`] is for descriptors that have no type of their own here, such as terminals, timerfds
//! and the sockets of C libraries.
//!
//! ```
//! use std::io::{Read, Write};
//! use std::os::unix::net::UnixStream;
//! use tokaido::io::{Interest, unix::AsyncFd};
//!
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! let (ours, mut theirs) = UnixStream::pair()?;
//! ours.set_nonblocking(true)?;
//! // SAFETY: the stream owns its descriptor, and we never swap it for another.
//! let ours = unsafe { AsyncFd::register(ours) }?;
//!
//! theirs.write_all(b"hello")?;
//! let mut buf = [0; 16];
//! let count = ours.async_io(Interest::READABLE, |mut stream| stream.read(&mut buf)).await?;
//! assert_eq!(&buf[..count], b"hello");
//! # Ok(())
//! # }
//! ```

mod async_fd;
mod error;
mod guard;

pub use async_fd::AsyncFd;
#[doc(hidden)]
#[allow(deprecated)]
pub use error::AsyncFdTryNewError;
pub use error::{AsyncFdRegisterError, TryIoError};
pub use guard::{AsyncFdReadyGuard, AsyncFdReadyMutGuard};
