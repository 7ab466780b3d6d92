//! Standard input.

use std::pin::Pin;
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::{fmt, io};

use crate::engine::shutdown_error;
use crate::io::offload::{DEFAULT_LIMIT, Job, Offload, Staging};
use crate::io::{AsyncRead, ReadBuf};
use crate::sys;
use crate::sys::handle::lend_handle;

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
    std: io::Stdin,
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
            let wanted = buf.remaining().min(DEFAULT_LIMIT);
            let read = move |staging: &mut Staging| staging.fill(io::stdin(), wanted);
            start_reader()?;
            reader().job = Some(Job::new(turn, read));
            JOB_ARRIVED.notify_one();
            Poll::Pending
        })
    }
}

/// The thread that reads. All handles share one turn, so there is never a second job to queue.
struct Reader {
    started: bool,
    job: Option<Job>,
}

static READER: Mutex<Reader> = Mutex::new(Reader { started: false, job: None });
static JOB_ARRIVED: Condvar = Condvar::new();

fn reader() -> MutexGuard<'static, Reader> {
    READER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn start_reader() -> io::Result<()> {
    let mut reader = reader();
    if !reader.started {
        sys::thread::detach("tokaido-stdin", None, Box::new(serve))?;
        reader.started = true;
    }
    Ok(())
}

fn serve() {
    loop {
        drop(next_job().run());
    }
}

fn next_job() -> Job {
    let mut reader = reader();
    loop {
        match reader.job.take() {
            Some(job) => return job,
            None => reader = JOB_ARRIVED.wait(reader).unwrap_or_else(PoisonError::into_inner),
        }
    }
}

lend_handle!(Stdin, self => self.std);

impl fmt::Debug for Stdin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stdin").finish_non_exhaustive()
    }
}
