//! Reports stalls, and lists the tasks at a signal. See `docs/stalls.md`.
//!
//! It watches the whole process. Threads record what they are in the middle of (`spans`), and
//! futures what they wait for (`waits`). One that lasts too long is a `stall`, which is counted and
//! sighted from time to time. A thread of its own (`patrol`) looks for those, has the `journal` fold
//! the repeats, and prints the rest or runs the program's callback, so that no worker does.

#[cfg_attr(not(all(feature = "watchdog-stacks", target_os = "linux")), path = "calls/off.rs")]
mod calls;
mod census;
mod journal;
mod patrol;
mod report;
mod spans;
mod stall;
mod text;
mod waits;

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

pub(crate) use self::patrol::Callback;
pub(crate) use self::report::Report;
pub use self::report::ReportKind;
pub(super) use self::spans::Span;
pub(crate) use self::stall::{Total, total};
pub(crate) use self::waits::LockWait;
use crate::engine::settings;
use crate::sys::stack::Stack;
use crate::sys::summons;

/// In microseconds. It is 0 while no stalls are looked for.
static LIMIT: AtomicUsize = AtomicUsize::new(0);

/// The list of tasks is printed at a signal.
static LISTS_TASKS: AtomicBool = AtomicBool::new(false);

/// Either of those is on, and so polls are timed.
static IS_ON: AtomicBool = AtomicBool::new(false);

#[inline]
pub(super) fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

#[inline]
fn has_limit() -> bool {
    LIMIT.load(Relaxed) != 0
}

/// What lasts longer than this is a stall.
fn limit() -> Duration {
    match LIMIT.load(Relaxed) {
        0 => Duration::MAX,
        micros => Duration::from_micros(micros as u64),
    }
}

fn micros(limit: Duration) -> usize {
    limit.as_micros().try_into().unwrap_or(usize::MAX).max(1)
}

pub(super) fn read_settings() {
    let expected = "a duration such as 100ms (in us, ms or s)";
    let limit = settings::diagnostic("TOKAIDO_WATCHDOG", expected, text::parse_duration);
    if let Some(limit) = limit.filter(|limit| !limit.is_zero()) {
        // A limit that the program has set stays.
        _ = LIMIT.compare_exchange(0, micros(limit), Relaxed, Relaxed);
        IS_ON.store(true, Relaxed);
    }

    let parse = |name: &str| {
        let name = name.to_ascii_uppercase();
        summons::number(name.strip_prefix("SIG").unwrap_or(&name))
    };
    let signal = settings::diagnostic("TOKAIDO_TASKS_ON", "USR1, USR2, QUIT, HUP", parse);
    match signal.map(summons::listen) {
        Some(Ok(())) => {
            LISTS_TASKS.store(true, Relaxed);
            IS_ON.store(true, Relaxed);
        }
        Some(Err(error)) => settings::warn("TOKAIDO_TASKS_ON", format_args!("{error}")),
        None => {}
    }
}

/// Starts the watchdog, or changes its settings. Without a callback, reports go to stderr.
pub(crate) fn start(limit: Duration, callback: Option<Callback>) -> io::Result<()> {
    patrol::start()?;
    patrol::set_callback(callback);
    LIMIT.store(micros(limit), Relaxed);
    IS_ON.store(true, Relaxed);
    patrol::nudge();
    Ok(())
}

pub(super) fn runtime_started() {
    if let Some(Err(error)) = is_on().then(patrol::start) {
        patrol::print(&format!(
            "cannot start its thread, and reports only stalls that end: {error}"
        ));
    }
}

/// Ends the thread if that was the last runtime, and waits for it for at most `patience`.
pub(super) fn runtime_ended(patience: Option<Duration>) {
    if is_on() {
        patrol::stop_unless(super::pools::any_runtime_is_live, patience);
    }
}

/// Reports that the calling thread has started the global runtime, if the watchdog is on.
pub(crate) fn global_runtime_started() {
    if has_limit() {
        let report = Report::new(ReportKind::GlobalRuntime, spans::current(), Duration::ZERO);
        let mut sighting = stall::Stall::begin(report.kind).sight(report);
        sighting.stack = Stack::here();
        patrol::hand_in(sighting);
    }
}
