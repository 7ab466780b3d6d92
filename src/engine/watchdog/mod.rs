//! Reports stalls on stderr, if `TOKAIDO_WATCHDOG` is set. See `docs/stalls.md`.
//!
//! It is a listener of the whole process. Threads record what they are in the middle of (`spans`),
//! futures record what they wait for (`waits`), and a thread of its own looks through both.

mod spans;
mod waits;

use std::io::Write;
use std::sync::{Arc, OnceLock};
use std::task::Waker;
use std::time::Duration;
use std::{fmt, thread};

use super::observe::{self, Event, Listener, TaskView, Wait};
use super::settings;

static LIMIT: OnceLock<Option<Duration>> = OnceLock::new();

fn limit() -> Duration {
    LIMIT.get().copied().flatten().unwrap_or(Duration::MAX)
}

/// Starts the watchdog if the environment asks for it, and it has not been started.
///
/// # Panics
///
/// If `TOKAIDO_WATCHDOG` is not a duration.
pub(super) fn start_if_asked() {
    LIMIT.get_or_init(|| {
        let expected = "a duration with a unit (us, ms or s), such as 100ms, or 0";
        let limit = settings::read("TOKAIDO_WATCHDOG", expected, parse_duration);
        limit.filter(|limit| !limit.is_zero()).inspect(|&limit| start(limit))
    });
}

struct Watchdog;

impl Listener for Watchdog {
    fn on(&self, event: Event<'_>) {
        match event {
            Event::Begin(span) => spans::begin(span),
            Event::End => spans::end(),
            _ => {}
        }
    }

    fn follow_wait(&self, resource: usize, waker: &Waker) -> Option<Box<dyn Wait>> {
        Some(Box::new(waits::Listing::new(resource, waker)))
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

fn start(limit: Duration) {
    observe::listen_everywhere(&Watchdog);
    let pause = (limit / 4).clamp(Duration::from_millis(1), Duration::from_secs(1));
    let patrol = move || {
        loop {
            thread::sleep(pause);
            let a_poll_is_overdue = spans::inspect();
            waits::inspect(a_poll_is_overdue);
        }
    };
    if let Err(error) = thread::Builder::new().name("tokaido-watchdog".into()).spawn(patrol) {
        report(&format!("cannot start its thread, and reports only stalls that end: {error}"));
    }
}

/// Writes one report in one piece. The caller holds no lock, since stderr may block.
fn report(text: &str) {
    // A closed stderr is no reason to disturb the program.
    let _ = std::io::stderr().write_all(format!("tokaido watchdog: {text}\n").as_bytes());
}

/// Whom a report is about: a task, or else a future that a thread polls directly.
#[derive(Clone)]
struct Subject {
    task: Option<Arc<dyn TaskView>>,
    thread: thread::Thread,
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(task) = &self.task else {
            return match self.thread.name() {
                Some(name) => write!(f, "the `block_on` of thread {name:?}"),
                None => write!(f, "the `block_on` of {:?}", self.thread.id()),
            };
        };
        write!(f, "task {}", task.id())?;
        if let Some(name) = task.name() {
            write!(f, " {name:?}")?;
        }
        write!(f, " (spawned at {})", task.location())
    }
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
