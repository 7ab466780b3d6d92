//! The threads of a runtime. They run its blocking tasks, and its workers too: a worker that has to
//! block hands its lane to another thread, and then joins the idle ones.
//!
//! A job waits in the queue only while a thread exists that will come for it.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use slab::Slab;

use super::coop::Budget;
use super::driver::ClockHold;
use super::pool::Hook;
use super::runtime::Runtime;
use super::task::{Id, Task};
use crate::sys::bell::Bell;
use crate::sys::panic;

#[derive(Clone)]
pub(crate) struct ThreadConfig {
    pub(crate) name: Arc<dyn Fn() -> String + Send + Sync>,
    pub(crate) stack_size: Option<usize>,
    pub(crate) on_start: Option<Hook>,
    pub(crate) on_stop: Option<Hook>,
    /// How long an idle thread stays.
    pub(crate) keep_alive: Duration,
    /// The most threads that there may be besides the workers.
    pub(crate) max_blocking: usize,
}

impl Default for ThreadConfig {
    fn default() -> Self {
        Self {
            name: Arc::new(|| "tokio-rt-worker".into()),
            stack_size: None,
            on_start: None,
            on_stop: None,
            keep_alive: Duration::from_secs(10),
            max_blocking: 512,
        }
    }
}

/// Whether a task is waited for even by those who wait for nothing else.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obligation {
    None,
    Mandatory,
}

enum Job {
    Task {
        task: Task,
        obligation: Obligation,
        _hold: Option<ClockHold>,
    },
    /// Be the worker of this lane, if it is still vacant.
    Lane(usize),
}

impl Job {
    fn is_mandatory(&self) -> bool {
        matches!(self, Self::Task { obligation: Obligation::Mandatory, .. })
    }
}

pub(crate) struct Threads {
    config: ThreadConfig,
    /// How many of the threads are taken up by workers.
    workers: usize,
    state: Mutex<State>,
    /// After shutdown has begun: a thread has ended. At any time: no mandatory task is left.
    progress: Condvar,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Job>,
    /// The latest comes last and is called first, so that the surplus times out.
    idle: Vec<Arc<Bell>>,
    /// The threads that still take jobs, those being started included.
    active: usize,
    /// The threads that have not ended yet, and after shutdown also those that have.
    handles: Slab<Option<JoinHandle<()>>>,
    ended: usize,
    mandatory: usize,
    /// How many threads wait for `mandatory` to reach zero.
    flushing: usize,
    closed: bool,
}

impl Threads {
    pub(super) fn new(config: ThreadConfig, workers: usize) -> Self {
        Self { config, workers, state: Mutex::default(), progress: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn limit(&self) -> usize {
        self.config.max_blocking.saturating_add(self.workers)
    }

    /// Runs a task that blocks. After shutdown, or on an error, it is cancelled instead.
    pub(super) fn run_task(
        &self,
        runtime: &Arc<Runtime>,
        task: Task,
        obligation: Obligation,
    ) -> io::Result<()> {
        let id = task.header().id();
        let hold = runtime.hold_clock();
        let mut state = self.lock();
        if state.closed {
            drop(state);
            task.cancel();
            return Ok(());
        }
        state.mandatory += usize::from(obligation == Obligation::Mandatory);
        state.queue.push_back(Job::Task { task, obligation, _hold: hold });

        self.call_thread(state, runtime, self.limit())
            .or_else(|error| if self.cancel_stranded(id) { Err(error) } else { Ok(()) })
    }

    /// Cancels the tasks that no thread will come for, now that the one for task `id` has been
    /// refused. Tells whether that task is among them.
    #[cold]
    fn cancel_stranded(&self, id: Id) -> bool {
        let is_ours = |job: &Job| matches!(job, Job::Task { task, .. } if task.header().id() == id);
        let mut state = self.lock();
        // Threads that are still being started do not count: they may be refused as well.
        let started = state.handles.iter().filter(|(_, handle)| handle.is_some()).count();
        let none_runs = started.min(state.active) <= self.workers;
        // Tasks that found the limit reached were counting on the refused thread too.
        let none_comes = state.active <= self.workers;
        let is_stranded =
            |job: &Job| matches!(job, Job::Task { .. }) && none_comes || is_ours(job) && none_runs;
        let stranded: VecDeque<Job>;
        (stranded, state.queue) =
            std::mem::take(&mut state.queue).into_iter().partition(is_stranded);
        drop(state);
        let has_ours = stranded.iter().any(is_ours);
        stranded.into_iter().for_each(|job| self.complete(job, Task::cancel));
        has_ours
    }

    /// Has a thread claim a lane. If it is `urgent`, the limit on threads does not apply.
    pub(super) fn staff_lane(
        &self,
        runtime: &Arc<Runtime>,
        lane: usize,
        urgent: bool,
    ) -> io::Result<()> {
        let mut state = self.lock();
        state.queue.push_front(Job::Lane(lane));
        let limit = if urgent || state.closed { usize::MAX } else { self.limit() };
        self.call_thread(state, runtime, limit)
    }

    /// Calls an idle thread to the queue, or starts one if there are fewer than `limit`.
    fn call_thread(
        &self,
        mut state: MutexGuard<'_, State>,
        runtime: &Arc<Runtime>,
        limit: usize,
    ) -> io::Result<()> {
        if let Some(bell) = state.idle.pop() {
            drop(state);
            bell.ring();
            return Ok(());
        }
        if state.active >= limit {
            return Ok(());
        }
        state.active += 1;
        let key = state.handles.insert(None);
        drop(state);

        // The user's function runs outside the lock. If it panics, the thread goes unnamed.
        let mut builder = thread::Builder::new();
        if let Ok(name) = panic::catch(|| (self.config.name)()) {
            builder = builder.name(name.replace('\0', ""));
        }
        if let Some(size) = self.config.stack_size {
            builder = builder.stack_size(size);
        }
        let runtime = Arc::clone(runtime);
        // The thread cannot end before its handle is in place.
        let mut state = self.lock();
        match builder.spawn(move || runtime.threads().serve(&runtime, key)) {
            Ok(handle) => state.handles[key] = Some(handle),
            Err(error) => {
                state.active -= 1;
                state.handles.remove(key);
                self.progress.notify_all();
                return Err(error);
            }
        }
        Ok(())
    }

    /// The life of a thread.
    fn serve(&self, runtime: &Arc<Runtime>, key: usize) {
        let _entered = runtime.adopt_thread();
        let call = |hook: &Option<Hook>| hook.iter().for_each(|hook| panic::contain(&**hook));
        call(&self.config.on_start);
        let bell = Arc::new(Bell::default());
        while let Some(job) = self.next_job(&bell) {
            match job {
                Job::Lane(lane) => runtime.work(lane),
                job => self.complete(job, run),
            }
        }
        call(&self.config.on_stop);

        let mut state = self.lock();
        if state.closed {
            state.ended += 1;
            self.progress.notify_all();
        } else {
            state.handles.remove(key);
        }
    }

    /// Waits for a job. `None` means that the thread no longer counts, and has to end.
    fn next_job(&self, bell: &Arc<Bell>) -> Option<Job> {
        let mut state = self.lock();
        let mut timed_out = false;
        loop {
            if let Some(job) = state.queue.pop_front() {
                return Some(job);
            }
            if state.closed || timed_out {
                state.active -= 1;
                return None;
            }
            state.idle.push(Arc::clone(bell));
            drop(state);
            timed_out = !bell.wait(Instant::now().checked_add(self.config.keep_alive));
            state = self.lock();
            // After a timeout, or a ring that was meant for an earlier wait, it is still listed.
            if let Some(position) = state.idle.iter().position(|other| Arc::ptr_eq(other, bell)) {
                state.idle.remove(position);
            }
        }
    }

    /// Has `end` run or cancel the task of a job, and settles its obligation.
    fn complete(&self, job: Job, end: fn(Task)) {
        let Job::Task { task, obligation, _hold } = job else { return };
        end(task);
        if obligation == Obligation::Mandatory {
            let mut state = self.lock();
            state.mandatory -= 1;
            if state.mandatory == 0 && state.flushing > 0 {
                self.progress.notify_all();
            }
        }
    }

    /// Returns once every mandatory task has run.
    pub(super) fn flush(&self) {
        let mut state = self.lock();
        while state.mandatory > 0 {
            // A queued one may be behind jobs that never end.
            let position = state.queue.iter().position(Job::is_mandatory);
            if let Some(job) = position.and_then(|position| state.queue.remove(position)) {
                drop(state);
                self.complete(job, run);
                state = self.lock();
            } else {
                state.flushing += 1;
                state = self.progress.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.flushing -= 1;
            }
        }
    }

    /// Refuses new tasks. Each thread ends when it finds the queue empty.
    pub(super) fn close(&self) {
        let mut state = self.lock();
        state.closed = true;
        let idle = std::mem::take(&mut state.idle);
        drop(state);
        idle.iter().for_each(|bell| bell.ring());
    }

    /// Waits for the threads to end, after [`Threads::close`].
    pub(super) fn join(&self, timeout: Option<Duration>) {
        let is_waiting = |state: &mut State| state.ended < state.handles.len();
        let state = self.lock();
        let mut state = match timeout {
            None => {
                self.progress.wait_while(state, is_waiting).unwrap_or_else(PoisonError::into_inner)
            }
            Some(timeout) => {
                let waited = self.progress.wait_timeout_while(state, timeout, is_waiting);
                waited.unwrap_or_else(PoisonError::into_inner).0
            }
        };
        if !is_waiting(&mut state) {
            let handles: Vec<_> =
                state.handles.iter_mut().filter_map(|(_, handle)| handle.take()).collect();
            drop(state);
            // What is left of each is its thread-locals' destructors.
            handles.into_iter().for_each(|handle| drop(handle.join()));
        }
    }
}

fn run(task: Task) {
    task.run(Budget::UNLIMITED);
}
