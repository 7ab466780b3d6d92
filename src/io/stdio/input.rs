//! Standard input.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::{fmt, io};

use crate::engine::{settings, shutdown_error};
use crate::io::offload::{DEFAULT_LIMIT, Job, Offload};
use crate::io::{AsyncRead, ReadBuf};
use crate::sys::handle::lend_handle;
use crate::sys::per_process::{PerProcess, Process};
use crate::sys::stdio;

/// The process's standard input, from [`stdin`].
///
/// It is read on the blocking pool, but neither a runtime's shutdown nor the end of `main` waits for
/// a pending read. Outside strict mode, a read waits for input even if the stream was inherited as
/// non-blocking.
///
/// # Cancel safety
///
/// The system's read cannot be called off. So a read that was abandoned may still take a line,
/// which `std::io::stdin` and other processes then miss. The next read of any `Stdin` gets it.
pub struct Stdin {
    std: io::Stdin,
    offload: Offload,
    owner: Process,
}

/// Returns a handle to standard input.
///
/// ```no_run
/// use tokaido::io::{self, AsyncBufReadExt, BufReader};
///
/// # #[tokaido::main]
/// # async fn main() -> io::Result<()> {
/// let mut lines = BufReader::new(io::stdin()).lines();
/// while let Some(line) = lines.next_line().await? {
///     println!("{} bytes", line.len());
/// }
/// # Ok(())
/// # }
/// ```
pub fn stdin() -> Stdin {
    static SHARED: PerProcess<Offload> = PerProcess::new();

    let offload = SHARED.get_or_init(|| Offload::new(shutdown_error)).share();
    Stdin { std: io::stdin(), offload, owner: Process::current() }
}

impl AsyncRead for Stdin {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if !self.owner.is_current() {
            // In a child of `fork`, the old handle may wait for a read that only the parent makes.
            std::mem::forget(std::mem::replace(&mut *self, stdin()));
        }
        self.offload.poll_read(cx, buf, DEFAULT_LIMIT, |_, baton, total| {
            let stdin = stdio::Stdin { waits: !settings::strict() };
            Job::endless(baton, move |staging| staging.fill(stdin, total)).spawn();
            Poll::Ready(())
        })
    }
}

lend_handle!(Stdin, self => self.std);

impl fmt::Debug for Stdin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stdin").finish_non_exhaustive()
    }
}
