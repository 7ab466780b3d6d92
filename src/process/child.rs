//! A child process.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::process::{ExitStatus, Output};
use std::task::{Context, Poll, ready};
use std::{fmt, io, mem};

use super::exit::ExitWatch;
use super::transport::Origin;
use super::{ChildStderr, ChildStdin, ChildStdout};
use crate::engine::coop;
use crate::io::{AsyncRead, ReadBuf};

/// A process that [`Command::spawn`](super::Command::spawn) has started.
///
/// See [dropping a child](super#dropping-a-child).
///
/// ```
/// use std::time::Duration;
/// use tokaido::process::Command;
/// use tokaido::time::timeout;
///
/// # #[cfg(not(unix))] fn main() {}
/// # #[cfg(unix)]
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut child = Command::new("sleep").arg("600").spawn()?;
/// if timeout(Duration::from_millis(10), child.wait()).await.is_err() {
///     child.kill().await?;
/// }
/// assert!(!child.wait().await?.success());
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Child {
    process: Process,
    /// The pipe to the child's standard input, if that was [piped](std::process::Stdio::piped).
    /// Take it out to use it while waiting for the child.
    pub stdin: Option<ChildStdin>,
    /// The pipe from the child's standard output, if that was piped.
    pub stdout: Option<ChildStdout>,
    /// The pipe from the child's standard error, if that was piped.
    pub stderr: Option<ChildStderr>,
}

impl Child {
    #[track_caller]
    pub(super) fn new(mut std: std::process::Child, kill_on_drop: bool) -> io::Result<Self> {
        let (stdin, stdout, stderr) = (std.stdin.take(), std.stdout.take(), std.stderr.take());
        // First, so that the child is reaped if a pipe fails.
        let process = Process {
            state: State::Running(std),
            watch: ExitWatch::Unset,
            origin: Origin::here(),
            kill_on_drop,
        };
        Ok(Self {
            stdin: stdin.map(ChildStdin::from_std).transpose()?,
            stdout: stdout.map(ChildStdout::from_std).transpose()?,
            stderr: stderr.map(ChildStderr::from_std).transpose()?,
            process,
        })
    }

    /// The child's process id. `None` once it has been waited for, as another may have it by then.
    pub fn id(&self) -> Option<u32> {
        self.process.running().map(std::process::Child::id)
    }

    /// The child's process handle. `None` once it has been waited for.
    #[cfg(windows)]
    pub fn raw_handle(&self) -> Option<std::os::windows::io::RawHandle> {
        self.process.running().map(std::os::windows::io::AsRawHandle::as_raw_handle)
    }

    /// Forces the child to exit (`SIGKILL` on Unix), without waiting. It is no error if it has.
    ///
    /// Use it where you cannot await, as in a `Drop`. [`kill`](Self::kill) also waits.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut child = Command::new("sleep").arg("60").spawn()?;
    /// child.start_kill()?;
    /// assert!(!child.wait().await?.success());
    /// assert_eq!(child.id(), None);
    /// # Ok(())
    /// # }
    /// ```
    pub fn start_kill(&mut self) -> io::Result<()> {
        if let State::Running(child) = &mut self.process.state {
            child.kill()?;
            self.process.kill_on_drop = false;
        }
        Ok(())
    }

    /// Forces the child to exit, and waits until it has.
    ///
    /// The child gets no chance to clean up, and the processes that it has started run on. To ask
    /// it to end on Unix, send `SIGTERM` to its [`id`](Self::id) with `libc::kill`.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut child = Command::new("sleep").arg("600").spawn()?;
    /// child.kill().await?;
    /// assert_eq!(child.wait().await?.code(), None); // A signal ended it.
    /// # Ok(())
    /// # }
    /// ```
    pub async fn kill(&mut self) -> io::Result<()> {
        self.start_kill()?;
        self.wait().await.map(drop)
    }

    /// Waits for the child to exit. Later calls return the same status.
    ///
    /// It first closes [`stdin`](Self::stdin), so that the child does not wait for input.
    ///
    /// If you have taken `stdin` out, drop it yourself. This does not read `stdout` or `stderr`, so
    /// a child that fills one of those pipes never exits. Read them meanwhile, or use
    /// [`wait_with_output`](Self::wait_with_output).
    ///
    /// # Cancel safety
    ///
    /// Cancelling loses nothing, though `stdin` stays closed.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::process::Stdio;
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut child = Command::new("cat").stdin(Stdio::piped()).spawn()?;
    /// assert!(child.wait().await?.success()); // `cat` has seen the end of its input.
    /// assert_eq!(child.id(), None);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.stdin = None;
        poll_fn(|cx| {
            coop::awaiting(coop::Awaited::Event("a child process"), cx, |cx| {
                self.process.poll_exit(cx)
            })
        })
        .await
    }

    /// Returns the child's status if it has exited. It neither waits nor closes `stdin`.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::process::Stdio;
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut child = Command::new("cat").stdin(Stdio::piped()).spawn()?;
    /// assert_eq!(child.try_wait()?, None);
    ///
    /// let status = child.wait().await?;
    /// assert_eq!(child.try_wait()?, Some(status));
    /// # Ok(())
    /// # }
    /// ```
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.process.reap_with(|child, _, _| child.try_wait())
    }

    /// Closes `stdin`, reads `stdout` and `stderr` to their ends, and waits for the child to exit.
    /// A stream that was not piped, or has been taken, gives no bytes.
    ///
    /// # Examples
    ///
    /// A pipeline of two children:
    ///
    /// ```
    /// use std::process::Stdio;
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut echo = Command::new("echo").arg("quiet").stdout(Stdio::piped()).spawn()?;
    /// let pipe: Stdio = echo.stdout.take().unwrap().try_into()?;
    /// let upper =
    ///     Command::new("tr").args(["a-z", "A-Z"]).stdin(pipe).stdout(Stdio::piped()).spawn()?;
    ///
    /// assert_eq!(upper.wait_with_output().await?.stdout, b"QUIET\n");
    /// assert!(echo.wait().await?.success());
    /// # Ok(())
    /// # }
    /// ```
    pub async fn wait_with_output(mut self) -> io::Result<Output> {
        let mut stdout = Collector::new(self.stdout.take());
        let mut stderr = Collector::new(self.stderr.take());
        let mut exit = pin!(self.wait());
        let mut status = None;
        poll_fn(|cx| {
            if status.is_none() {
                status = ready_value(exit.as_mut().poll(cx)?);
            }
            let both_ended = stdout.poll(cx)?.is_ready() & stderr.poll(cx)?.is_ready();
            let Some(status) = status.filter(|_| both_ended) else { return Poll::Pending };
            Poll::Ready(Ok(Output { status, stdout: stdout.take(), stderr: stderr.take() }))
        })
        .await
    }
}

fn ready_value<T>(poll: Poll<T>) -> Option<T> {
    match poll {
        Poll::Ready(value) => Some(value),
        Poll::Pending => None,
    }
}

/// The part of a [`Child`] with a destructor, apart so that users can move the pipes out.
struct Process {
    state: State,
    watch: ExitWatch,
    origin: Origin,
    kill_on_drop: bool,
}

enum State {
    Running(std::process::Child),
    Exited(ExitStatus),
}

impl Process {
    fn running(&self) -> Option<&std::process::Child> {
        match &self.state {
            State::Running(child) => Some(child),
            State::Exited(_) => None,
        }
    }

    fn poll_exit(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<ExitStatus>> {
        let status =
            self.reap_with(|child, watch, origin| Ok(ready_value(watch.poll(cx, child, origin)?)))?;
        status.map_or(Poll::Pending, |status| Poll::Ready(Ok(status)))
    }

    fn reap_with(
        &mut self,
        reap: impl FnOnce(
            &mut std::process::Child,
            &mut ExitWatch,
            &Origin,
        ) -> io::Result<Option<ExitStatus>>,
    ) -> io::Result<Option<ExitStatus>> {
        let status = match &mut self.state {
            State::Running(child) => reap(child, &mut self.watch, &self.origin)?,
            State::Exited(status) => Some(*status),
        };
        if let Some(status) = status {
            self.watch = ExitWatch::Unset;
            self.state = State::Exited(status);
        }
        Ok(status)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.watch = ExitWatch::Unset;
        let state = mem::replace(&mut self.state, State::Exited(ExitStatus::default()));
        if let State::Running(mut child) = state {
            // If something else has reaped the child, its id may be a stranger's by now.
            if self.kill_on_drop && matches!(child.try_wait(), Ok(None)) {
                let _ = child.kill();
            }
            // On Windows, closing the handle is all that a child needs.
            #[cfg(unix)]
            if crate::sys::process::orphans::adopt(child) {
                crate::engine::driver::interrupt_all();
            }
        }
    }
}

impl fmt::Debug for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.state {
            State::Running(child) => f.debug_struct("Running").field("id", &child.id()).finish(),
            State::Exited(status) => f.debug_tuple("Exited").field(status).finish(),
        }
    }
}

/// Reads a pipe to its end.
struct Collector<R> {
    /// `None` at the end.
    pipe: Option<R>,
    /// The bytes so far, and then room for the next read.
    bytes: Vec<u8>,
    length: usize,
}

impl<R: AsyncRead + Unpin> Collector<R> {
    fn new(pipe: Option<R>) -> Self {
        Self { pipe, bytes: Vec::new(), length: 0 }
    }

    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while let Some(pipe) = &mut self.pipe {
            // A pipe in packet mode drops what does not fit, and a packet is up to a page long.
            self.bytes.resize(self.length + self.length.clamp(4096, 64 * 1024), 0);
            let mut room = ReadBuf::new(&mut self.bytes[self.length..]);
            ready!(Pin::new(pipe).poll_read(cx, &mut room))?;
            match room.filled().len() {
                0 => self.pipe = None,
                count => self.length += count,
            }
        }
        Poll::Ready(Ok(()))
    }

    fn take(&mut self) -> Vec<u8> {
        self.bytes.truncate(self.length);
        self.bytes.shrink_to_fit();
        mem::take(&mut self.bytes)
    }
}
