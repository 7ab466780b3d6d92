//! Noticing that a seeded `block_on` does not end.
//!
//! One thread looks at them all. It can seldom be sure, since any other thread might still wake a
//! task. So it prints what each task waits for, and lets the program go on. Only a circle of locks,
//! where no task waits for anything that could break it, fails the `block_on`.

use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock, Weak};
use std::task::Waker;
use std::thread;
use std::time::{Duration, Instant};

use super::actor::Actor;
use super::report::Snapshot;
use super::run::Run;
use crate::sys::per_process::PerProcess;
use crate::sys::sync::Lock;

const CHECK_INTERVAL: Duration = Duration::from_millis(250);

/// A run in which nothing can move is reported after this time.
const STUCK: Duration = Duration::from_secs(2);

/// Any other `block_on` is reported after this time, since a heartbeat or a spin can hide a hang.
const SLOW: Duration = Duration::from_secs(10);

static WATCHED: PerProcess<Lock<Watched>> = PerProcess::new();

#[derive(Default)]
struct Watched {
    block_ons: Vec<Weak<BlockOn>>,
    has_thread: bool,
}

struct BlockOn {
    run: Arc<Run>,
    actor: Arc<Actor>,
    start: Instant,
    waker: OnceLock<Waker>,
    /// The message with which it has to panic.
    deadlock: OnceLock<String>,
    seen: Lock<Seen>,
}

/// What the earlier checks have found.
struct Seen {
    progress: usize,
    last_progress: Instant,
    circle_since: Option<Instant>,
    is_reported: bool,
}

/// Keeps a `block_on` watched until it is dropped.
pub(super) struct Watch(Arc<BlockOn>);

impl Watch {
    pub(super) fn new(run: &Arc<Run>, actor: &Arc<Actor>) -> Self {
        let start = Instant::now();
        let seen =
            Seen { progress: 0, last_progress: start, circle_since: None, is_reported: false };
        let block_on = Arc::new(BlockOn {
            run: Arc::clone(run),
            actor: Arc::clone(actor),
            start,
            waker: OnceLock::new(),
            deadlock: OnceLock::new(),
            seen: Lock::new(seen),
        });
        watched().with(|watched| {
            if watched.block_ons.len() == watched.block_ons.capacity() {
                watched.block_ons.retain(|block_on| block_on.strong_count() > 0);
            }
            watched.block_ons.push(Arc::downgrade(&block_on));
            if !watched.has_thread {
                let builder = thread::Builder::new().name("tokaido-seed".into());
                watched.has_thread = builder.spawn(watch).is_ok();
            }
        });
        Self(block_on)
    }

    pub(super) fn before_step(&self, waker: &Waker) {
        self.0.waker.get_or_init(|| waker.clone());
        if let Some(message) = self.0.deadlock.get() {
            panic!("{message}");
        }
    }
}

fn watched() -> &'static Lock<Watched> {
    WATCHED.get_or_init(Lock::default)
}

fn watch() {
    loop {
        thread::sleep(CHECK_INTERVAL);
        let block_ons: Vec<_> = watched().with(|watched| {
            watched.block_ons.retain(|block_on| block_on.strong_count() > 0);
            watched.has_thread = !watched.block_ons.is_empty();
            watched.block_ons.iter().filter_map(Weak::upgrade).collect()
        });
        if block_ons.is_empty() && watched().with(|watched| !watched.has_thread) {
            return;
        }
        block_ons.iter().for_each(|block_on| block_on.seen.with(|seen| block_on.check(seen)));
    }
}

impl BlockOn {
    fn check(&self, seen: &mut Seen) {
        let (now, progress) = (Instant::now(), self.run.progress.load(Relaxed));
        if std::mem::replace(&mut seen.progress, progress) != progress {
            seen.last_progress = now;
        }
        if seen.is_reported || now - self.start < STUCK / 2 {
            return;
        }

        let snapshot = Snapshot::of(&self.run);
        seen.circle_since = snapshot.has_circle().then(|| seen.circle_since.unwrap_or(now));
        let is_circle_old = seen.circle_since.is_some_and(|since| now - since >= STUCK / 2);
        let is_stuck = now - seen.last_progress >= STUCK && !snapshot.has_work_under_way();
        let is_deadlock = is_stuck && seen.circle_since.is_some() && snapshot.is_closed_off();
        // A circle that may still turn out to be a deadlock gets the time for that.
        let is_beside_work =
            is_circle_old && (snapshot.has_work_under_way() || seen.last_progress == now);
        if !(is_stuck || is_beside_work || now - self.start >= SLOW) {
            return;
        }

        seen.is_reported = true;
        let headline = format!(
            "`block_on` at {} has waited for {} s",
            self.actor.who.location,
            (now - self.start).as_secs()
        );
        if is_deadlock {
            _ = self
                .deadlock
                .set(format!("deadlock: {headline}, and tasks wait for each other's locks"));
            if let Some(waker) = self.waker.get() {
                waker.wake_by_ref();
            }
        } else {
            // A test harness shows what it has captured only once the test has ended.
            _ = std::io::stderr().write_all(snapshot.report(&headline).as_bytes());
        }
    }
}
