//! Turning the watchdog on in code, and taking its reports.

use std::panic::Location;
use std::sync::Arc;
use std::thread::Thread;
use std::time::{Duration, SystemTime};
use std::{fmt, io};

use crate::options::watchdog::{self, ReportKind};
use crate::task::Id;

/// Watches every runtime of the process, and reports each stall that lasts longer than a limit.
///
/// A stall is reported when it is found, at growing intervals while it lasts, and when it ends.
/// Repeats from one place are folded into a report of their number and the longest.
///
/// `TOKAIDO_WATCHDOG=100ms` in the environment does the same as
/// `Watchdog::new(Duration::from_millis(100)).start()`. With the feature `watchdog-stacks`, on
/// Linux, a report of a long poll has the stack at which the worker is stuck.
///
/// ```
/// use std::sync::mpsc;
/// use std::time::Duration;
/// use tokaido::diagnostics::{ReportKind, Watchdog};
///
/// # #[tokaido::main(flavor = "current_thread")] async fn main() -> std::io::Result<()> {
/// let (log, reports) = mpsc::channel();
/// Watchdog::new(Duration::from_millis(20))
///     .on_report(move |report| _ = log.send(report))
///     .start()?;
///
/// let hog = tokaido::spawn(async { std::thread::sleep(Duration::from_millis(50)) });
/// let id = hog.id();
/// hog.await?;
///
/// let report = reports.iter().find(|report| report.task_id() == Some(id)).unwrap();
/// assert_eq!(report.kind(), ReportKind::LongPoll);
/// println!("{report}");
/// # Ok(()) }
/// ```
#[must_use = "the watchdog does nothing until it is started"]
pub struct Watchdog {
    limit: Duration,
    callback: Option<watchdog::Callback>,
}

impl Watchdog {
    /// A watchdog that writes each stall of more than `limit` to stderr.
    pub fn new(limit: Duration) -> Self {
        Self { limit, callback: None }
    }

    /// Has the reports passed to `callback` in place of stderr.
    ///
    /// It is called on the watchdog's thread, outside any runtime, with one report at a time. The
    /// watchdog does not look for stalls meanwhile, so it should be quick. Its panics are caught.
    /// If over a thousand reports are waiting for it, further ones are only counted. The end of the
    /// last runtime, or of the process, waits a few seconds for those. A child of `fork`
    /// inherits the callback.
    pub fn on_report(self, callback: impl Fn(Report) + Send + Sync + 'static) -> Self {
        Self { callback: Some(Arc::new(move |report| callback(Report(report)))), ..self }
    }

    /// Turns the watchdog on for the rest of the process, also for runtimes that are running.
    ///
    /// There is only one. If it is on already, by an earlier call or by `TOKAIDO_WATCHDOG`, it takes
    /// this limit and this callback. Its thread ends with the last runtime, and starts again with
    /// the next.
    ///
    /// # Errors
    ///
    /// If the limit is zero, or the system refuses a thread. Nothing has changed then.
    pub fn start(self) -> io::Result<()> {
        if self.limit.is_zero() {
            let message = "the watchdog's limit must be above zero";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        watchdog::start(self.limit, self.callback)
    }
}

impl fmt::Debug for Watchdog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watchdog").field("limit", &self.limit).finish_non_exhaustive()
    }
}

/// One finding of the [`Watchdog`]. It displays as a sentence with the time and the thread, and
/// the telling part of its stack below that.
#[derive(Clone)]
pub struct Report(watchdog::Report);

impl Report {
    /// What has happened.
    pub fn kind(&self) -> ReportKind {
        self.0.kind
    }

    /// The task that is at fault. It is `None` for the future of a `block_on`, and for the start
    /// of the global runtime.
    pub fn task_id(&self) -> Option<Id> {
        self.0.who.task.as_ref().map(|it| Id::new(it.id()))
    }

    /// The name that [`Builder::name`](crate::task::Builder::name) gave that task.
    pub fn task_name(&self) -> Option<&str> {
        self.0.who.task.as_ref()?.name()
    }

    /// Where in the source that task was spawned.
    pub fn spawned_at(&self) -> Option<&'static Location<'static>> {
        self.0.who.task.as_ref().map(|task| task.location())
    }

    /// How long the stall had lasted at [`time`](Self::time). It is zero for the global runtime.
    pub fn duration(&self) -> Duration {
        self.0.duration
    }

    /// When the stall was seen, or when it ended.
    pub fn time(&self) -> SystemTime {
        self.0.time
    }

    /// The thread that has stalled. For a futurelock, it is the one that polled the future last.
    pub fn thread(&self) -> &Thread {
        &self.0.who.thread.handle
    }

    /// Whether the stall was still going on. If not, [`duration`](Self::duration) is its whole length.
    pub fn is_ongoing(&self) -> bool {
        self.0.is_ongoing
    }

    /// How many repeats from one place this report stands for, or 0 if it is of a single stall.
    ///
    /// The other methods then describe the longest of them.
    pub fn repeats(&self) -> u64 {
        self.0.repeats
    }

    /// The stack of a long poll, or of the thread that started the global runtime: a line for each
    /// call, innermost first.
    ///
    /// It needs Linux and the feature `watchdog-stacks`. A poll that ended before the watchdog
    /// looked has none. Nor have the later reports of one stall. A repeat has the stack of the first
    /// stall in its place.
    pub fn stack(&self) -> Option<&str> {
        self.0.calls.as_ref().map(|calls| calls.all())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Report").field(&self.to_string()).finish()
    }
}
