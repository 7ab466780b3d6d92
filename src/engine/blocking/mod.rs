//! The threads of a runtime. They run its blocking tasks, and its workers too: a worker that has to
//! block hands its core to another thread, and then joins the idle ones.
//!
//! 1. Jobs are taken in order, and one waits only while a thread exists that will come for it.
//! 2. There are no more threads than the limit, with two exceptions that each avert a deadlock.
//! 3. A *bridge* is a worker's thread that has given up its core to wait for a future. That may need a
//!    blocking task, so a bridge does not count against the limit when a task wants a thread.
//! 4. A worker that is [`Urgency::Needed`] gets a thread beyond the limit after a [`STALL`]. So does any
//!    other that waits when such a thread would end, since the tasks of rule 3 may have taken its place.

#[cfg(all(test, loom))]
mod models;
mod queue;

use std::sync::{Arc, PoisonError};
use std::time::Duration;
use std::{io, iter, mem};
#[cfg(not(all(test, loom)))]
use std::{
    sync::{Condvar, Mutex, MutexGuard},
    thread::{self, JoinHandle},
};

#[cfg(all(test, loom))]
use loom::{
    sync::{Condvar, Mutex, MutexGuard},
    thread::{self, JoinHandle},
};
use slab::Slab;

use self::queue::{Job, Queue};
use super::coop::Budget;
use super::driver::ClockHold;
use super::task::{Id, Task};
use crate::sys::parker::Parker;
use crate::sys::per_process::Process;
use crate::sys::{panic, time};

/// A worker that is needed gets a thread beyond the limit, if none has got one for this long.
const STALL: Duration = Duration::from_millis(20);

/// A function that the user has asked to be called.
pub(crate) type Hook = Arc<dyn Fn() + Send + Sync>;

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

/// How much a worker needs a thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Urgency {
    /// At the limit, it waits until one is free.
    WithinLimit,
    /// The threads that are in use may all be waiting for it.
    Needed,
}

/// A thread that the pool counts on already. The caller has to [start](BlockingPool::start) it.
#[derive(Clone, Copy)]
#[must_use]
pub(super) struct Vacancy {
    /// Its place among the handles.
    key: usize,
    /// It first waits to see whether it is needed, by rule 4.
    is_reserve: bool,
    /// The task that it is wanted for.
    task: Option<Id>,
}

pub(crate) struct BlockingPool {
    config: ThreadConfig,
    /// How many of the threads are taken up by workers.
    workers: usize,
    /// A child of `fork` has none of the threads.
    process: Process,
    state: Mutex<State>,
    /// After shutdown has begun: a thread has ended. At any time: no mandatory task is left.
    progress: Condvar,
}

#[derive(Default)]
struct State {
    queue: Queue,
    /// The latest comes last and is called first, so that the surplus times out.
    idle: Vec<Arc<Parker>>,
    /// The threads that still take jobs, those being started included.
    active: usize,
    /// How many of those are bridges, and how many are running a task.
    bridges: usize,
    in_tasks: usize,
    /// The threads that have not ended yet, and after shutdown also those that have.
    handles: Slab<Option<JoinHandle<()>>>,
    ended: usize,
    /// The threads that are inside [`BlockingPool::unawaited`].
    unawaited: Vec<thread::ThreadId>,
    mandatory: usize,
    /// How many threads wait for `mandatory` to reach zero.
    flushing: usize,
    /// How many jobs for workers have been taken.
    workers_started: usize,
    /// A thread beyond the limit is waiting to see whether it is needed.
    has_reserve: bool,
    closed: bool,
}

impl BlockingPool {
    pub(super) fn new(config: ThreadConfig, workers: usize) -> Self {
        Self {
            config,
            workers,
            process: Process::current(),
            state: Mutex::default(),
            progress: Condvar::new(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn limit(&self) -> usize {
        self.config.max_blocking.saturating_add(self.workers)
    }

    /// Whether each thread begins with a function of the user's, which may set it apart from others.
    pub(crate) fn has_start_hook(&self) -> bool {
        self.config.on_start.is_some()
    }

    /// How many threads there are besides the workers.
    pub(crate) fn threads(&self) -> usize {
        self.lock().active.saturating_sub(self.workers)
    }

    /// How many threads wait for a job.
    pub(crate) fn idle_threads(&self) -> usize {
        self.lock().idle.len()
    }

    /// How many tasks wait for a thread.
    pub(crate) fn queued(&self) -> usize {
        self.lock().queue.tasks()
    }

    /// Queues a task that blocks. After shutdown, it is cancelled instead.
    pub(super) fn push_task(
        &self,
        task: Task,
        obligation: Obligation,
        hold: Option<ClockHold>,
    ) -> Option<Vacancy> {
        let id = task.header().id();
        let mut state = self.lock();
        if state.closed {
            drop(state);
            task.cancel();
            return None;
        }
        state.mandatory += usize::from(obligation == Obligation::Mandatory);
        state.queue.push(Job::Task { task, obligation, _hold: hold });
        let has_room = self.has_room_for_task(&state);
        Self::call_thread(state, has_room).map(|vacancy| Vacancy { task: Some(id), ..vacancy })
    }

    /// Asks for a thread to be the worker with `index`.
    pub(super) fn push_worker(&self, index: usize, urgency: Urgency) -> Option<Vacancy> {
        let mut state = self.lock();
        let has_thread = !state.idle.is_empty() || state.active < self.limit() || state.closed;
        state.queue.push(Job::Worker { index, urgency, has_thread });
        if !has_thread && urgency == Urgency::Needed && !mem::replace(&mut state.has_reserve, true)
        {
            return Some(Vacancy { key: state.handles.insert(None), is_reserve: true, task: None });
        }
        Self::call_thread(state, has_thread)
    }

    /// Counts this thread as a bridge until [`BlockingPool::end_bridge`].
    pub(super) fn begin_bridge(&self) -> Option<Vacancy> {
        let mut state = self.lock();
        let was_full = !self.has_room_for_task(&state);
        state.bridges += 1;
        let frees_task = was_full && state.queue.tasks() > 0 && self.has_room_for_task(&state);
        if frees_task { Self::call_thread(state, true) } else { None }
    }

    pub(super) fn end_bridge(&self) {
        self.lock().bridges -= 1;
    }

    /// Whether one more thread may run a task.
    fn has_room_for_task(&self, state: &State) -> bool {
        state.active < self.limit()
            || (state.active - state.bridges < self.limit()
                && state.in_tasks < self.config.max_blocking)
    }

    /// Calls an idle thread to the queue, or else asks for a new one if there is room.
    fn call_thread(mut state: MutexGuard<'_, State>, has_room: bool) -> Option<Vacancy> {
        if let Some(parker) = state.idle.pop() {
            drop(state);
            parker.unpark();
            return None;
        }
        has_room.then(|| {
            state.active += 1;
            Vacancy { key: state.handles.insert(None), is_reserve: false, task: None }
        })
    }

    /// Starts a thread, whose `life` has to call [`BlockingPool::serve`] with `vacancy`.
    ///
    /// It is an error if the system refuses, unless another thread will come for the vacancy's task.
    /// That task has then been cancelled.
    pub(super) fn start(&self, vacancy: Vacancy, life: Box<dyn FnOnce() + Send>) -> io::Result<()> {
        // The user's function runs outside the lock. If it panics, the thread goes unnamed.
        let mut builder = thread::Builder::new();
        if let Ok(name) = panic::catch(|| (self.config.name)()) {
            builder = builder.name(name.replace('\0', ""));
        }
        if let Some(size) = self.config.stack_size {
            builder = builder.stack_size(size);
        }
        // The thread cannot end before its handle is in place.
        let mut state = self.lock();
        let error = match builder.spawn(life) {
            Ok(handle) => {
                state.handles[vacancy.key] = Some(handle);
                return Ok(());
            }
            Err(error) => error,
        };
        state.active -= usize::from(!vacancy.is_reserve);
        state.has_reserve &= !vacancy.is_reserve;
        state.handles.remove(vacancy.key);
        self.progress.notify_all();
        drop(state);
        if vacancy.task.is_none_or(|id| self.cancel_stranded(id)) { Err(error) } else { Ok(()) }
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
        let is_stranded = |job: &Job| job.is_task() && none_comes || is_ours(job) && none_runs;
        let stranded: Vec<Job> = iter::from_fn(|| state.queue.take_first(is_stranded)).collect();
        drop(state);
        let has_ours = stranded.iter().any(is_ours);
        stranded.into_iter().for_each(|job| self.complete(job, Task::cancel));
        has_ours
    }

    /// The life of a thread. `work` has it be the worker with an index, unless another thread is.
    pub(super) fn serve(&self, vacancy: Vacancy, work: impl Fn(usize)) {
        let call = |hook: &Option<Hook>| hook.iter().for_each(|hook| panic::contain(&**hook));
        call(&self.config.on_start);
        let parker = Arc::new(Parker::default());
        let mut next = match vacancy.is_reserve {
            true => self.await_stall(&parker),
            false => self.next_job(&parker, false),
        };
        while let Some(job) = next {
            let is_task = job.is_task();
            match job {
                Job::Worker { index, .. } => work(index),
                job => self.complete(job, run),
            }
            next = self.next_job(&parker, is_task);
        }
        call(&self.config.on_stop);

        let mut state = self.lock();
        if state.closed {
            state.ended += 1;
            self.progress.notify_all();
        } else {
            state.handles.remove(vacancy.key);
        }
    }

    /// Returns the job of a worker, if possible one that is needed, once no worker has got a thread for a while.
    fn await_stall(&self, parker: &Parker) -> Option<Job> {
        let is_needed = |job: &Job| matches!(job, Job::Worker { urgency: Urgency::Needed, .. });
        let mut state = self.lock();
        loop {
            let before = state.workers_started;
            drop(state);
            parker.park(Some(time::now() + STALL));
            state = self.lock();
            if state.workers_started == before || !state.queue.has_worker() {
                state.has_reserve = false;
                let needed = state.queue.take_first(is_needed);
                let job = needed.or_else(|| state.queue.take_first(|job| !job.is_task()))?;
                state.active += 1;
                return Some(job);
            }
        }
    }

    /// Waits for a job. `None` means that the thread no longer counts, and has to end.
    fn next_job(&self, parker: &Arc<Parker>, has_run_task: bool) -> Option<Job> {
        let mut state = self.lock();
        state.in_tasks -= usize::from(has_run_task);
        let mut timed_out = false;
        loop {
            // The thread asks as if it were not there yet.
            state.active -= 1;
            let is_within_limit = state.active < self.limit();
            let takes_any = is_within_limit || state.closed;
            let takes_task = takes_any || self.has_room_for_task(&state);
            let job = state.queue.take_first(|job| match *job {
                Job::Task { .. } => takes_task,
                Job::Worker { has_thread, .. } => takes_any || has_thread,
            });
            if job.is_none() && (state.closed || timed_out || !is_within_limit) {
                let stays = state.queue.has_worker() && !mem::replace(&mut state.has_reserve, true);
                drop(state);
                return if stays { self.await_stall(parker) } else { None };
            }
            state.active += 1;
            if let Some(job) = job {
                match job {
                    Job::Task { .. } => state.in_tasks += 1,
                    Job::Worker { .. } => {
                        state.workers_started = state.workers_started.wrapping_add(1)
                    }
                }
                return Some(job);
            }
            state.idle.push(Arc::clone(parker));
            drop(state);
            timed_out = !parker.park(time::now().checked_add(self.config.keep_alive));
            state = self.lock();
            // After a timeout, or an unpark that was meant for an earlier park, it is still listed.
            if let Some(position) = state.idle.iter().position(|other| Arc::ptr_eq(other, parker)) {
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
        if !self.process.is_current() {
            return;
        }
        let mut state = self.lock();
        while state.mandatory > 0 {
            // A queued one may be behind jobs that never end.
            if let Some(job) = state.queue.take_first(Job::is_mandatory) {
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

    /// Runs `call`, which may never return, on this thread of the pool. Until it does, a shutdown
    /// does not wait for the thread.
    pub(crate) fn unawaited<T>(&self, call: impl FnOnce() -> T) -> T {
        let this_thread = thread::current().id();
        let mut state = self.lock();
        state.unawaited.push(this_thread);
        if state.closed {
            self.progress.notify_all();
        }
        drop(state);
        let result = call();
        self.lock().unawaited.retain(|other| *other != this_thread);
        result
    }

    /// Refuses new tasks. Each thread ends when it finds the queue empty.
    pub(super) fn close(&self) {
        let mut state = self.lock();
        state.closed = true;
        let idle = mem::take(&mut state.idle);
        drop(state);
        idle.iter().for_each(|parker| parker.unpark());
    }

    /// Waits for the threads to end, after [`BlockingPool::close`].
    pub(super) fn join(&self, timeout: Option<Duration>) {
        let is_waiting = |state: &State| state.ended + state.unawaited.len() < state.handles.len();
        let deadline = timeout.and_then(|timeout| time::now().checked_add(timeout));
        let mut state = self.lock();
        while is_waiting(&state) {
            state = match deadline.map(|deadline| deadline.checked_duration_since(time::now())) {
                None => self.progress.wait(state).unwrap_or_else(PoisonError::into_inner),
                Some(None) => return,
                Some(Some(left)) => {
                    self.progress
                        .wait_timeout(state, left)
                        .unwrap_or_else(PoisonError::into_inner)
                        .0
                }
            };
        }
        let mut handles: Vec<_> =
            state.handles.iter_mut().filter_map(|(_, it)| it.take()).collect();
        handles.retain(|handle| !state.unawaited.contains(&handle.thread().id()));
        drop(state);
        if timeout.is_none() {
            // If all the threads are unawaited, none has emptied the queue.
            self.flush();
        }
        // What is left of each is its thread-locals' destructors.
        handles.into_iter().for_each(|handle| drop(handle.join()));
    }
}

fn run(task: Task) {
    task.run(Budget::UNLIMITED);
}
