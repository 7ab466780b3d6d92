//! Standard input.

use std::pin::Pin;
use std::sync::mpsc::{self, Sender};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::task::{Context, Poll};
use std::{fmt, io, thread};

use crate::engine::shutdown_error;
use crate::io::offload::{DEFAULT_LIMIT, Job, Offload, Staging, Turn};
use crate::io::{AsyncRead, ReadBuf};

/// The process's standard input, from [`stdin`].
///
/// It is read on a thread of its own, which neither a runtime's shutdown nor the end of `main`
/// waits for.
///
/// # Cancel safety
///
/// The system's read cannot be called off. So a read that was abandoned may still take a line,
/// which `std::io::stdin` and other processes then miss. The next read of any `Stdin` gets it.
pub struct Stdin {
    pub(super) std: io::Stdin,
    offload: Offload,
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
    static SHARED: LazyLock<Offload> = LazyLock::new(|| Offload::new(shutdown_error));
    Stdin { std: io::stdin(), offload: SHARED.clone() }
}

impl AsyncRead for Stdin {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.offload.poll_read(cx, buf, |turn, buf| {
            let request = (turn, buf.remaining().min(DEFAULT_LIMIT));
            reader()?.send(request).map_err(|_| io::Error::other("stdin's thread has died"))?;
            Poll::Pending
        })
    }
}

/// The way to ask the reading thread for up to so many bytes. The first call starts it.
fn reader() -> io::Result<Sender<(Turn, usize)>> {
    static READER: Mutex<Option<Sender<(Turn, usize)>>> = Mutex::new(None);

    let mut reader = READER.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(sender) = &*reader {
        return Ok(sender.clone());
    }
    let (sender, requests) = mpsc::channel();
    thread::Builder::new().name("tokaido-stdin".into()).spawn(move || {
        for (turn, wanted) in requests {
            Job::new(turn, |staging: &mut Staging| staging.fill(io::stdin(), wanted)).run();
        }
    })?;
    Ok(reader.insert(sender).clone())
}

impl fmt::Debug for Stdin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stdin").finish_non_exhaustive()
    }
}
