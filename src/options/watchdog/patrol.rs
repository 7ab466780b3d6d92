//! The watchdog's thread. It lives from the start of a runtime until the last one has ended.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fmt, io, mem};

use super::journal::{Journal, have_one_origin};
use super::report::Report;
use super::stall::Sighting;
use super::{LISTS_TASKS, census, limit, spans, text, waits};
use crate::sys::per_process::PerProcess;
use crate::sys::summons::{self, Mask};
use crate::sys::{exit, panic, stderr};

pub(crate) type Callback = Arc<dyn Fn(Report) + Send + Sync>;

/// So many stalls may wait for the thread. Any more are only counted.
const BACKLOG: usize = 1024;

/// How long the thread is waited for. It may be stuck in the callback, or in a write to stderr.
const PATIENCE: Duration = Duration::from_secs(3);

/// The time in which it looks up the names of a stack does not count, up to this much in all.
const PATIENCE_WITH_STACKS: Duration = Duration::from_secs(30);

/// How often the thread asks whether the signal for the list of tasks has come.
const SUMMONS_INTERVAL: Duration = Duration::from_millis(100);

/// The callback, for a child of `fork`, whose own [`State`] starts afresh.
/// It is only ever tried, since the child may have inherited it locked.
static HEIRLOOM: Mutex<Option<Callback>> = Mutex::new(None);

static PATROL: PerProcess<Patrol> = PerProcess::new();

thread_local!(static IS_THIS_THREAD: Cell<bool> = const { Cell::new(false) });

struct Patrol {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    phase: Phase,
    thread: Option<JoinHandle<()>>,
    /// How often the thread has been asked for.
    starts: usize,
    is_reading_stack: bool,
    callback: Option<Callback>,
    inbox: Vec<Sighting>,
    /// The stalls that have found the inbox full.
    untold: u64,
    /// Kept here between one thread and the next.
    journal: Journal,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Absent,
    Running,
    /// The thread ends once it has told all that it has.
    Stopping,
}

fn patrol() -> &'static Patrol {
    PATROL.get_or_init(|| {
        let callback = HEIRLOOM.try_lock().ok().and_then(|callback| callback.clone());
        Patrol {
            state: Mutex::new(State { callback, ..State::default() }),
            changed: Condvar::new(),
        }
    })
}

fn state() -> MutexGuard<'static, State> {
    patrol().state.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits for a [`nudge`], or for `time`.
fn wait(state: MutexGuard<'static, State>, time: Duration) -> MutexGuard<'static, State> {
    patrol().changed.wait_timeout(state, time).unwrap_or_else(PoisonError::into_inner).0
}

pub(super) fn nudge() {
    patrol().changed.notify_all();
}

pub(super) fn set_callback(callback: Option<Callback>) {
    let mut state = state();
    let heirloom =
        HEIRLOOM.try_lock().ok().map(|mut old| mem::replace(&mut *old, callback.clone()));
    let old = mem::replace(&mut state.callback, callback);
    drop(state);
    drop((old, heirloom));
}

pub(super) fn start() -> io::Result<()> {
    static AT_EXIT: Once = Once::new();

    let mut state = state();
    if state.phase == Phase::Absent {
        // The thread takes no signal: the program may block one later, to read it from a
        // `signalfd`, and a write to a closed stderr raises `SIGPIPE`.
        let programs = Mask::block_all();
        // Boxed, as the runtime's threads are, so that std's start of a thread is compiled once.
        let life: Box<dyn FnOnce() + Send> = Box::new(move || run(programs));
        let thread = thread::Builder::new().name("tokaido-watchdog".into()).spawn(life);
        programs.set();
        state.thread = Some(thread?);
    }
    (state.phase, state.starts) = (Phase::Running, state.starts.wrapping_add(1));
    drop(state);
    nudge();
    AT_EXIT.call_once(|| exit::at_exit(stop_at_exit));
    Ok(())
}

/// Nothing that has been found is lost if the process exits with a runtime still running.
extern "C" fn stop_at_exit() {
    if PATROL.get().is_some() {
        stop_unless(|| false, None);
    }
}

pub(super) fn stop_unless(is_needed: fn() -> bool, patience: Option<Duration>) {
    let starts = state().starts;
    // It is asked outside the lock, since it may drop a pool. A later start overrules it.
    if is_needed() {
        return;
    }
    let mut state = state();
    if state.phase == Phase::Running && state.starts == starts {
        state.phase = Phase::Stopping;
        nudge();
    }
    if IS_THIS_THREAD.get() {
        return;
    }
    let patience = patience.map_or(PATIENCE_WITH_STACKS, |it| it.min(PATIENCE_WITH_STACKS));
    let began = Instant::now();
    let mut last_excuse = began;
    while state.phase == Phase::Stopping
        && began.elapsed() < patience
        && last_excuse.elapsed() < PATIENCE
    {
        state = wait(state, patience.saturating_sub(began.elapsed()).min(PATIENCE / 30));
        if state.is_reading_stack {
            last_excuse = Instant::now();
        }
    }
    let has_ended = state.phase == Phase::Absent;
    let thread = state.thread.take_if(|_| has_ended);
    drop(state);
    if let Some(thread) = thread {
        _ = thread.join();
    }
}

/// Passes on what another thread has found. The caller holds no lock, since stderr may block.
pub(super) fn hand_in(sighting: Sighting) {
    let mut state = state();
    if state.phase == Phase::Absent {
        drop(state);
        return print(&sighting.report);
    }
    // The thread may be stuck at a full stderr, and so would a worker be that wrote there.
    if state.inbox.len() >= BACKLOG && sighting.is_first() {
        state.untold += 1;
        return;
    }
    state.inbox.push(sighting);
    drop(state);
    nudge();
}

pub(super) fn print(report: &dyn fmt::Display) {
    stderr::print(&format!("tokaido watchdog: {report}\n"));
}

fn run(mask: Mask) {
    IS_THIS_THREAD.set(true);
    let mut desk = Desk { journal: mem::take(&mut state().journal), callback: None, mask };
    let mut last_look = Instant::now();
    loop {
        let longest =
            if LISTS_TASKS.load(Relaxed) { SUMMONS_INTERVAL } else { Duration::from_secs(1) };
        let mut locked = state();
        let pause = (limit() / 4).clamp(Duration::from_millis(1), longest);
        if locked.phase == Phase::Running && locked.inbox.is_empty() {
            locked = wait(locked, pause.saturating_sub(last_look.elapsed()));
        }
        let (is_stopping, inbox) = (locked.phase == Phase::Stopping, mem::take(&mut locked.inbox));
        let untold = mem::take(&mut locked.untold);
        desk.callback = locked.callback.clone();
        drop(locked);

        if summons::take() {
            stderr::print(&census::take());
        }
        for sighting in inbox {
            desk.note(sighting, false);
        }
        if untold > 0 {
            let stalls = text::count(untold, "stall");
            print(&format!("{stalls} went unreported, since stderr or the callback was too slow"));
        }
        if last_look.elapsed() >= pause {
            last_look = Instant::now();
            desk.look();
        }
        for report in desk.journal.take_counts((!is_stopping).then(Instant::now)) {
            desk.tell(report);
        }
        panic::contain(|| desk.callback = None);

        let mut locked = state();
        if is_stopping && locked.phase == Phase::Stopping && locked.inbox.is_empty() {
            (locked.phase, locked.journal) = (Phase::Absent, desk.journal);
            return nudge();
        }
    }
}

/// What the thread works with.
struct Desk {
    journal: Journal,
    callback: Option<Callback>,
    /// The program's, for the threads and processes that the callback starts.
    mask: Mask,
}

impl Desk {
    fn look(&mut self) {
        let (found, a_poll_is_overdue) = spans::inspect();
        // Reading a stack and its names can take a second, which the process may not last. So
        // stderr gets news at once, and the stack as a message of its own.
        let mut is_ahead = vec![false; found.len()];
        for (index, (Sighting { report, .. }, _)) in found.iter().enumerate() {
            let is_twin = |(earlier, _): &(Sighting, _)| have_one_origin(&earlier.report, report);
            is_ahead[index] = self.callback.is_none()
                && self.journal.is_news(report)
                && !found[..index].iter().any(is_twin);
            if is_ahead[index] {
                print(report);
            }
        }
        // Each thread is caught in the act before any name is looked up.
        let catch = |(sighting, poll): (Sighting, Option<spans::Poll>)| Sighting {
            stack: poll.and_then(|poll| poll.stack()),
            ..sighting
        };
        let found: Vec<_> = found.into_iter().map(catch).collect();
        for sighting in waits::inspect(a_poll_is_overdue) {
            self.note(sighting, false);
        }
        for (sighting, is_ahead) in found.into_iter().zip(is_ahead) {
            self.note(sighting, is_ahead);
        }
    }

    /// `is_printed` says that stderr has had all but the stack.
    fn note(&mut self, sighting: Sighting, is_printed: bool) {
        state().is_reading_stack = sighting.stack.is_some();
        let report = self.journal.record(sighting, Instant::now());
        state().is_reading_stack = false;
        let Some(report) = report else { return };
        if !is_printed {
            self.tell(report);
        } else if let Some(stack) = report.stack_alone() {
            print(&stack);
        }
    }

    fn tell(&self, report: Report) {
        let Some(callback) = &self.callback else { return print(&report) };
        self.mask.set();
        panic::contain(|| callback(report));
        Mask::block_all();
    }
}
