//! Functions of the user's that are called in the course of each task's life.

use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use crate::engine::observe::{Event, Listener};
use crate::engine::pool::Flavor;
use crate::engine::runtime::Config;
use crate::runtime::Builder;
use crate::sys::panic;
use crate::{engine, task};

/// What a hook is told of a task.
///
/// ```
/// let runtime = tokaido::runtime::Builder::new_current_thread()
///     .on_task_spawn(|task| println!("task {} starts at {}", task.id(), task.spawned_at()))
///     .build()?;
/// runtime.spawn(async {});
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct TaskMeta<'a> {
    id: task::Id,
    spawned_at: &'static Location<'static>,
    #[cfg_attr(not(feature = "schedule-latency"), expect(dead_code))]
    schedule_latency: Option<Duration>,
    borrow: PhantomData<&'a ()>,
}

impl TaskMeta<'_> {
    /// The task's id.
    pub fn id(&self) -> task::Id {
        self.id
    }

    /// The call that spawned the task.
    pub fn spawned_at(&self) -> &'static Location<'static> {
        self.spawned_at
    }

    /// How long the task was queued before this poll. Both poll hooks get the same time.
    ///
    /// It is `None` in the other hooks, and unless the runtime
    /// [tracks it](Builder::track_task_schedule_latency).
    #[cfg(feature = "schedule-latency")]
    pub fn schedule_latency(&self) -> Option<Duration> {
        self.schedule_latency
    }
}

type TaskHook = Option<Arc<dyn Fn(&TaskMeta<'_>) + Send + Sync>>;

#[derive(Clone, Default)]
pub(super) struct TaskHooks {
    spawn: TaskHook,
    before_poll: TaskHook,
    after_poll: TaskHook,
    terminate: TaskHook,
    /// The workers are inside a call of the user's, to which a panic can go.
    has_caller: bool,
}

impl TaskHooks {
    pub(super) fn apply(&self, config: &mut Config) {
        let all = [&self.spawn, &self.before_poll, &self.after_poll, &self.terminate];
        if all.iter().any(|hook| hook.is_some()) {
            let has_caller = config.pool.flavor == Flavor::CurrentThread;
            let listener: Arc<dyn Listener> = Arc::new(Self { has_caller, ..self.clone() });
            if self.terminate.is_some() {
                config.threads.observer.add(Arc::clone(&listener));
            }
            config.pool.observer.add(listener);
        }
    }
}

impl Listener for TaskHooks {
    fn on(&self, event: Event<'_>) {
        let (hook, task, schedule_latency, may_panic) = match event {
            Event::Spawned(task) => (&self.spawn, task, None, true),
            Event::Polling(poll) => (&self.before_poll, poll.task, poll.latency, self.has_caller),
            Event::Polled(poll, _) => (&self.after_poll, poll.task, poll.latency, self.has_caller),
            Event::Ended(task) => (&self.terminate, task, None, false),
            _ => return,
        };
        let Some(hook) = hook else { return };
        let id = task::Id::new(engine::task::Id(task.id()));
        let meta =
            TaskMeta { id, spawned_at: task.location(), schedule_latency, borrow: PhantomData };
        if may_panic { hook(&meta) } else { panic::contain(|| hook(&meta)) }
    }
}

/// A runtime has one hook of each kind, so a second call replaces the first. A hook may spawn. No
/// hook hears of the tasks of a `LocalSet`.
impl Builder {
    /// Has `f` called for each new task, on the thread that spawns it and before it can be polled.
    /// Blocking tasks are left out.
    ///
    /// If `f` panics, so does the call that spawned, and the task is cancelled.
    pub fn on_task_spawn<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn(&TaskMeta<'_>) + Send + Sync + 'static,
    {
        self.unstable.hooks.spawn = Some(Arc::new(f));
        self
    }

    /// Has a worker call `f` before each poll of a task, and before it drops an aborted one.
    ///
    /// If `f` panics, the task is still polled. The panic goes to the caller of `block_on` on a
    /// current-thread runtime, and no further on a multi-thread one.
    pub fn on_before_task_poll<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn(&TaskMeta<'_>) + Send + Sync + 'static,
    {
        self.unstable.hooks.before_poll = Some(Arc::new(f));
        self
    }

    /// Has a worker call `f` after each poll of a task. Another worker may have begun the next by
    /// then.
    ///
    /// A panic is treated as in [`on_before_task_poll`](Self::on_before_task_poll).
    pub fn on_after_task_poll<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn(&TaskMeta<'_>) + Send + Sync + 'static,
    {
        self.unstable.hooks.after_poll = Some(Arc::new(f));
        self
    }

    /// Has `f` called for each task that has completed, panicked or been cancelled, once its future
    /// has been dropped. As on tokio, it is called for blocking tasks too.
    ///
    /// A panic in `f` goes no further.
    pub fn on_task_terminate<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn(&TaskMeta<'_>) + Send + Sync + 'static,
    {
        self.unstable.hooks.terminate = Some(Arc::new(f));
        self
    }
}
