//! The threads of a runtime. They run its blocking tasks, and its workers too: a worker that has to
//! block hands its core to another thread, and then joins the idle ones.
//!
//! A job waits in the queue only while a thread exists that will come for it.

#[cfg(all(test, loom))]
mod models;

use std::collections::VecDeque;
use std::sync::{Arc, PoisonError};
use std::time::Duration;
use std::{io, mem};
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

use super::coop::Budget;
use super::driver::ClockHold;
use super::task::{Id, Task};
use crate::sys::parker::Parker;
use crate::sys::per_process::Process;
use crate::sys::{panic, time};

/// A worker that is needed gets a thread beyond the limit, if none has got one for this long.
const STALL: Duration = Duration::from_millis(20);

/// A queue with room for no more jobs than this never shrinks.
const KEPT_CAPACITY: usize = 256;

/// What the threads work for.
pub(crate) trait Owner: Send + Sync + 'static {
    fn blocking_pool(&self) -> &BlockingPool;

    /// Runs all that a new thread does.
    fn run_thread(self: &Arc<Self>, life: impl FnOnce());

    /// Has this thread be the worker with `index`, if no other is.
    fn run_worker(&self, index: usize);
}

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
    /// Hears of the end of each task.
    #[cfg(tokio_unstable)]
    pub(crate) observer: super::observe::Observer,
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
            #[cfg(tokio_unstable)]
            observer: Default::default(),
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

enum Job {
    Task { task: Task, obligation: Obligation, _hold: Option<ClockHold> },
    Worker(usize, Urgency),
}

impl Job {
    fn is_worker(&self) -> bool {
        matches!(self, Self::Worker(..))
    }

    fn is_mandatory(&self) -> bool {
        matches!(self, Self::Task { obligation: Obligation::Mandatory, .. })
    }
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
    queue: VecDeque<Job>,
    /// The latest comes last and is called first, so that the surplus times out.
    idle: Vec<Arc<Parker>>,
    /// The threads that still take jobs, those being started included.
    active: usize,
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
        let state = self.lock();
        state.queue.len() - state.queue.iter().take_while(|job| job.is_worker()).count()
    }

    /// Runs a task that blocks. After shutdown, or on an error, it is cancelled instead.
    pub(super) fn run_task(
        &self,
        owner: &Arc<impl Owner>,
        task: Task,
        obligation: Obligation,
        hold: Option<ClockHold>,
    ) -> io::Result<()> {
        let id = task.header().id();
        let mut state = self.lock();
        if state.closed {
            drop(state);
            task.cancel();
            return Ok(());
        }
        state.mandatory += usize::from(obligation == Obligation::Mandatory);
        state.queue.push_back(Job::Task { task, obligation, _hold: hold });

        self.call_thread(state, owner, self.limit())
            .or_else(|error| if self.cancel_stranded(id) { Err(error) } else { Ok(()) })
    }

    /// Cancels the tasks that no thread will come for, now that the one for task `id` has been
    /// refused. Tells whether that task is among them.
    #[cold]
    fn cancel_stranded(&self, id: Id) -> bool {
        let is_ours = |job: &Job| matches!(job, Job::Task { task, .. } if task.header().id() == id);
        let mut state = self.lock();
        // BlockingPool that are still being started do not count: they may be refused as well.
        let started = state.handles.iter().filter(|(_, handle)| handle.is_some()).count();
        let none_runs = started.min(state.active) <= self.workers;
        // Tasks that found the limit reached were counting on the refused thread too.
        let none_comes = state.active <= self.workers;
        let is_stranded =
            |job: &Job| matches!(job, Job::Task { .. }) && none_comes || is_ours(job) && none_runs;
        let stranded: VecDeque<Job>;
        (stranded, state.queue) = mem::take(&mut state.queue).into_iter().partition(is_stranded);
        drop(state);
        let has_ours = stranded.iter().any(is_ours);
        stranded.into_iter().for_each(|job| self.complete(job, Task::cancel));
        has_ours
    }

    /// Has a thread be the worker with `index`.
    pub(super) fn run_worker(
        &self,
        owner: &Arc<impl Owner>,
        index: usize,
        urgency: Urgency,
    ) -> io::Result<()> {
        let mut state = self.lock();
        state.queue.push_front(Job::Worker(index, urgency));
        let is_full = state.idle.is_empty() && state.active >= self.limit() && !state.closed;
        if is_full && urgency == Urgency::Needed && !mem::replace(&mut state.has_reserve, true) {
            return self.start_thread(state, owner, true);
        }
        let limit = if state.closed { usize::MAX } else { self.limit() };
        self.call_thread(state, owner, limit)
    }

    /// Calls an idle thread to the queue, or starts one if there are fewer than `limit`.
    fn call_thread(
        &self,
        mut state: MutexGuard<'_, State>,
        owner: &Arc<impl Owner>,
        limit: usize,
    ) -> io::Result<()> {
        if let Some(parker) = state.idle.pop() {
            drop(state);
            parker.unpark();
            return Ok(());
        }
        if state.active >= limit {
            return Ok(());
        }
        self.start_thread(state, owner, false)
    }

    fn start_thread(
        &self,
        mut state: MutexGuard<'_, State>,
        owner: &Arc<impl Owner>,
        is_reserve: bool,
    ) -> io::Result<()> {
        state.active += usize::from(!is_reserve);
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
        let owner = Arc::clone(owner);
        let life =
            move || owner.run_thread(|| owner.blocking_pool().serve(&*owner, key, is_reserve));
        // The thread cannot end before its handle is in place.
        let mut state = self.lock();
        match builder.spawn(life) {
            Ok(handle) => state.handles[key] = Some(handle),
            Err(error) => {
                state.active -= usize::from(!is_reserve);
                state.has_reserve &= !is_reserve;
                state.handles.remove(key);
                self.progress.notify_all();
                return Err(error);
            }
        }
        Ok(())
    }

    /// The life of a thread.
    fn serve(&self, owner: &impl Owner, key: usize, is_reserve: bool) {
        let call = |hook: &Option<Hook>| hook.iter().for_each(|hook| panic::contain(&**hook));
        call(&self.config.on_start);
        let parker = Arc::new(Parker::default());
        let mut next = if is_reserve { self.await_stall(&parker) } else { self.next_job(&parker) };
        while let Some(job) = next {
            match job {
                Job::Worker(index, _) => owner.run_worker(index),
                job => self.complete(job, run),
            }
            next = self.next_job(&parker);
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

    /// Returns the job of a worker that is needed, once no worker has got a thread for a while.
    fn await_stall(&self, parker: &Parker) -> Option<Job> {
        let mut state = self.lock();
        loop {
            let before = state.workers_started;
            drop(state);
            parker.park(Some(time::now() + STALL));
            state = self.lock();
            let is_needed = |job: &Job| matches!(job, Job::Worker(_, Urgency::Needed));
            let position = state.queue.iter().take_while(|job| job.is_worker()).position(is_needed);
            if position.is_none() || state.workers_started == before {
                state.has_reserve = false;
                state.active += usize::from(position.is_some());
                return state.queue.remove(position?);
            }
        }
    }

    /// Waits for a job. `None` means that the thread no longer counts, and has to end.
    fn next_job(&self, parker: &Arc<Parker>) -> Option<Job> {
        let mut state = self.lock();
        let mut timed_out = false;
        loop {
            if let Some(job) = state.queue.pop_front() {
                state.workers_started = state.workers_started.wrapping_add(job.is_worker().into());
                let left = state.queue.len();
                if state.queue.capacity() > KEPT_CAPACITY.max(left * 8) {
                    state.queue.shrink_to(left * 2);
                }
                return Some(job);
            }
            if state.closed || timed_out || state.active > self.limit() {
                state.active -= 1;
                return None;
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
        #[cfg(tokio_unstable)]
        let view = self.config.observer.is_on().then(|| super::task::TaskRef::new(task.header()));
        end(task);
        #[cfg(tokio_unstable)]
        view.inspect(|view| self.config.observer.tell(super::observe::Event::Ended(view)));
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
