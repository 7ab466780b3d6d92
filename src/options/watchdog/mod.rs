//! Reports stalls, once `TOKAIDO_WATCHDOG` or the program has turned it on. See `docs/stalls.md`.
//!
//! It watches the whole process. Threads record what they are in the middle of (`spans`),
//! futures record what they wait for (`waits`), and a thread of its own looks through both. That
//! thread also runs the program's callback, so that no worker does.

mod report;
mod spans;
mod waits;

use std::io::{self, Write};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

pub(crate) use self::report::Report;
pub use self::report::ReportKind;
pub(super) use self::spans::Span;
pub(crate) use self::waits::LockWait;
use crate::engine::settings;
use crate::sys::panic;
use crate::sys::per_process::PerProcess;
use crate::sys::stack::Stack;
use crate::sys::sync::Lock;

pub(crate) type Callback = Arc<dyn Fn(Report) + Send + Sync>;

/// So many reports may wait for the callback. Any more go to stderr.
const BACKLOG: usize = 1024;

/// In microseconds. It is 0 while the watchdog is off.
static LIMIT: AtomicUsize = AtomicUsize::new(0);

fn state() -> &'static Lock<State> {
    static STATE: PerProcess<Lock<State>> = PerProcess::new();
    STATE.get_or_init(Lock::default)
}

#[derive(Default)]
struct State {
    thread: Option<Thread>,
    callback: Option<Callback>,
    backlog: Vec<Report>,
}

#[inline]
pub(super) fn is_on() -> bool {
    LIMIT.load(Relaxed) != 0
}

fn limit() -> Duration {
    Duration::from_micros(LIMIT.load(Relaxed) as u64)
}

/// Starts the watchdog if the environment asks for it, and the program has not started it.
///
/// # Panics
///
/// If `TOKAIDO_WATCHDOG` is not a duration.
pub(super) fn start_if_asked() {
    static ASKED: OnceLock<()> = OnceLock::new();
    ASKED.get_or_init(|| {
        let expected = "a duration with a unit (us, ms or s), such as 100ms, or 0";
        let asked = settings::read("TOKAIDO_WATCHDOG", expected, parse_duration);
        let Some(asked) = asked.filter(|asked| !asked.is_zero()) else { return };
        let started = state().with(|state| {
            if limit().is_zero() {
                set_limit(asked);
            }
            state.start_thread()
        });
        if let Err(error) = started {
            print(&format!("cannot start its thread, and reports only stalls that end: {error}"));
        }
    });
}

/// Starts the watchdog, or changes its settings. Without a callback, reports go to stderr.
pub(crate) fn start(limit: Duration, mut callback: Option<Callback>) -> io::Result<()> {
    state().with(|state| {
        state.start_thread()?;
        std::mem::swap(&mut state.callback, &mut callback);
        set_limit(limit);
        state.thread.iter().for_each(Thread::unpark);
        Ok(())
    })
}

fn set_limit(limit: Duration) {
    LIMIT.store(limit.as_micros().try_into().unwrap_or(usize::MAX).max(1), Relaxed);
}

impl State {
    fn start_thread(&mut self) -> io::Result<()> {
        if self.thread.is_none() {
            let builder = thread::Builder::new().name("tokaido-watchdog".into());
            self.thread = Some(builder.spawn(patrol)?.thread().clone());
        }
        Ok(())
    }
}

fn parse_duration(text: &str) -> Option<Duration> {
    if matches!(text, "" | "0") {
        return Some(Duration::ZERO);
    }
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
    let per_second = match unit {
        "us" => 1e6,
        "ms" => 1e3,
        "s" => 1.0,
        _ => return None,
    };
    Duration::try_from_secs_f64(number.parse::<f64>().ok()? / per_second).ok()
}

fn patrol() {
    let mut last_look = Instant::now();
    loop {
        let pause = (limit() / 4).clamp(Duration::from_millis(1), Duration::from_secs(1));
        thread::park_timeout(pause.saturating_sub(last_look.elapsed()));
        if last_look.elapsed() >= pause {
            let a_poll_is_overdue = spans::inspect();
            waits::inspect(a_poll_is_overdue);
            last_look = Instant::now();
        }
        let (callback, backlog) =
            state().with(|state| (state.callback.clone(), std::mem::take(&mut state.backlog)));
        for report in backlog {
            match &callback {
                Some(callback) => panic::contain(|| callback(report)),
                None => print(&report),
            }
        }
        panic::contain(|| drop(callback));
    }
}

/// Reports that the calling thread has started the global runtime, if the watchdog is on.
pub(crate) fn global_runtime_started() {
    if is_on() {
        deliver(Report::of_global_runtime().with_stack(Stack::here()));
    }
}

/// Begins to deliver a report whose stack is still to come, and returns what finishes that.
///
/// Reading a stack and its names can take a second, which the process may not last. So stderr gets
/// the report at once, and the stack as a message of its own.
fn deliver_ahead(report: Report) -> impl FnOnce(Option<Stack>) {
    let is_printed = state().with(|state| state.callback.is_none());
    if is_printed {
        print(&report);
    }
    move |stack| {
        let report = report.with_stack(stack);
        if is_printed {
            if let Some(text) = report.stack_alone() {
                print(&text);
            }
        } else {
            deliver(report);
        }
    }
}

/// The caller holds no lock, since stderr may block.
fn deliver(report: Report) {
    let unqueued = state().with(|state| {
        if state.callback.is_none() || state.backlog.len() >= BACKLOG {
            return Some(report);
        }
        state.backlog.push(report);
        state.thread.iter().for_each(Thread::unpark);
        None
    });
    if let Some(report) = unqueued {
        print(&report);
    }
}

/// Writes one report in one piece.
fn print(report: &dyn std::fmt::Display) {
    // A closed stderr is no reason to disturb the program.
    let _ = io::stderr().write_all(format!("tokaido watchdog: {report}\n").as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_needs_a_unit_unless_it_is_zero() {
        let micros = |text| parse_duration(text).map(|duration| duration.as_micros());
        let good = ["100ms", "1.5s", "250us", "0", ""].map(micros);
        assert_eq!(good, [100_000, 1_500_000, 250, 0, 0].map(Some));
        assert_eq!(["100", "ms", "-1s", "1h", "1e99s", "infs"].map(micros), [None; 6]);
    }
}
