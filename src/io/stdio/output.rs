//! Standard output and standard error.

use std::fmt;
use std::io::{self, IoSlice, Write};
use std::pin::Pin;
use std::task::{Context, Poll};

use crate::engine::{settings, shutdown_error};
use crate::io::AsyncWrite;
use crate::io::offload::backlog::Destination;
use crate::io::offload::{DEFAULT_LIMIT, Offload};
use crate::sys::handle::lend_handle;
use crate::sys::stdio::{with_stderr, with_stdout};

/// The process's standard output, from [`stdout`].
///
/// A write is accepted once it is copied, and is made on the blocking pool. Writes arrive in the
/// order in which they were accepted, through whichever handles, even if the handle is dropped and
/// `main` returns. If their runtime is never dropped, the exit waits 250 ms for each. A failed write
/// is reported by the handle's next write or flush. Outside strict mode, a stream that was inherited
/// as non-blocking is waited for like any other.
///
/// `println!` does not wait for them: call `flush` before it, if their order matters.
pub struct Stdout {
    std: io::Stdout,
    offload: Offload,
}

/// The process's standard error, from [`stderr`]. It makes the same promises as [`Stdout`].
pub struct Stderr {
    std: io::Stderr,
    offload: Offload,
}

/// Returns a handle to standard output.
///
/// ```
/// use tokaido::io::{self, AsyncWriteExt};
///
/// # #[tokaido::main]
/// # async fn main() -> io::Result<()> {
/// let mut out = io::stdout();
/// out.write_all(b"ready\n").await?;
/// out.flush().await?;
/// # Ok(())
/// # }
/// ```
pub fn stdout() -> Stdout {
    Stdout { std: io::stdout(), offload: Offload::new(shutdown_error) }
}

/// Returns a handle to standard error.
///
/// # Examples
///
/// ```
/// use tokaido::io::{self, AsyncWriteExt};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut errors = io::stderr();
/// errors.write_all(b"warning: the disk is nearly full\n").await?;
/// errors.flush().await?;
/// # Ok(())
/// # }
/// ```
pub fn stderr() -> Stderr {
    Stderr { std: io::stderr(), offload: Offload::new(shutdown_error) }
}

/// Leaves nothing in std's line buffer, which is not emptied at exit if a thread is using it.
fn write_through(stream: &mut dyn Write, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes)?;
    stream.flush()
}

macro_rules! output {
    ($name:ident, $with_stream:path) => {
        impl AsyncWrite for $name {
            fn poll_write(
                mut self: Pin<&mut Self>,
                cx: &mut Context<'_>,
                buf: &[u8],
            ) -> Poll<io::Result<usize>> {
                let slices = [IoSlice::new(&buf[..buf.len().min(DEFAULT_LIMIT)])];
                let destination = || Destination::$name;
                self.offload.poll_write(cx, &slices, DEFAULT_LIMIT, destination, |staging| {
                    let waits = !settings::strict();
                    $with_stream(waits, |stream| write_through(stream, staging.outgoing()))
                })
            }

            fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
                self.offload.poll_flush(cx)
            }

            fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
                self.poll_flush(cx)
            }
        }

        lend_handle!($name, self => self.std);

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

output!(Stdout, with_stdout);
output!(Stderr, with_stderr);
