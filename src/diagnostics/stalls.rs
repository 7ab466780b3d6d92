//! The totals of the watchdog's findings.

use std::time::Duration;

use crate::options::watchdog::{self, ReportKind};

/// Adds up the stalls of one kind that the [`Watchdog`](super::Watchdog) has found in this process.
///
/// Both figures only grow, as an exporter's counters should. They include the repeats that were
/// folded, and a stall that is still going on, whose time grows with each look of the watchdog.
/// They are zero while the watchdog is off, and start at zero in a child of `fork`.
///
/// ```
/// use std::time::Duration;
/// use tokaido::diagnostics::{self, ReportKind, Watchdog};
///
/// # #[tokaido::main(flavor = "current_thread")] async fn main() -> std::io::Result<()> {
/// Watchdog::new(Duration::from_millis(20)).start()?;
/// tokaido::spawn(async { std::thread::sleep(Duration::from_millis(50)) }).await?;
///
/// let polls = diagnostics::stalls(ReportKind::LongPoll);
/// assert!(polls.count() >= 1 && polls.total_time() >= Duration::from_millis(50));
/// # Ok(()) }
/// ```
pub fn stalls(kind: ReportKind) -> Stalls {
    Stalls(watchdog::total(kind))
}

/// What [`stalls`] has added up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stalls(watchdog::Total);

impl Stalls {
    /// How many there have been. Each counts once, however often it was reported.
    pub fn count(&self) -> u64 {
        self.0.count
    }

    /// The sum of their lengths.
    pub fn total_time(&self) -> Duration {
        self.0.time
    }
}
