//! Functions of the user's that are called in the course of each task's life.

use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use crate::engine::task::Header;
use crate::options::per_task::TaskHook;
use crate::runtime::Builder;
use crate::sys::panic;
use crate::task;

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

fn hook(f: impl Fn(&TaskMeta<'_>) + Send + Sync + 'static) -> Option<TaskHook> {
    Some(Arc::new(move |task: &Header, schedule_latency| {
        let (id, spawned_at) = (task::Id::new(task.id()), task.location());
        f(&TaskMeta { id, spawned_at, schedule_latency, borrow: PhantomData });
    }))
}

impl Builder {
    /// Only a current-thread worker has a caller that a hook's panic can go to.
    fn poll_hook(&self, f: impl Fn(&TaskMeta<'_>) + Send + Sync + 'static) -> Option<TaskHook> {
        if self.is_current_thread() { hook(f) } else { hook(move |it| panic::contain(|| f(it))) }
    }

    /// Has `f` called for each new task, on the thread that spawns it and before it can be polled.
    /// Blocking tasks are left out.
    ///
    /// If `f` panics, so does the call that spawned, and the task is cancelled.
    pub fn on_task_spawn<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn(&TaskMeta<'_>) + Send + Sync + 'static,
    {
        self.per_task().on_spawn = hook(f);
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
        self.per_task().before_poll = self.poll_hook(f);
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
        self.per_task().after_poll = self.poll_hook(f);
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
        self.per_task().on_end = hook(f);
        self
    }
}
