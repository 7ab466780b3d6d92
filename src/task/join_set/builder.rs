//! Adding a task with a name or a priority to a set.

use std::{fmt, io};

use super::JoinSet;
use crate::engine::spawn::boxed_if_large;
use crate::runtime::Handle;
use crate::task::{self, AbortHandle, JoinHandle, LocalSet, Priority};

/// Spawns a task into a [`JoinSet`] as [`task::Builder`] would. Its methods fail and panic where
/// those of that one do.
#[must_use = "it adds no task until one of its spawn methods is called"]
pub struct Builder<'a, T> {
    set: &'a mut JoinSet<T>,
    task: task::Builder<'a>,
}

impl<T: 'static> JoinSet<T> {
    /// Begins to add a task that has a name or a priority.
    ///
    /// ```
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut downloads = tokaido::task::JoinSet::new();
    /// downloads.build_task().name("index").spawn(async { 200 })?;
    /// assert_eq!(downloads.join_all().await, [200]);
    /// # Ok(())
    /// # }
    /// ```
    pub fn build_task(&mut self) -> Builder<'_, T> {
        Builder { set: self, task: task::Builder::new() }
    }
}

impl<'a, T: 'static> Builder<'a, T> {
    /// Names the task, for the diagnostics.
    pub fn name(self, name: &'a str) -> Self {
        Self { task: self.task.name(name), ..self }
    }

    /// Sets the task's priority.
    pub fn priority(self, priority: Priority) -> Self {
        Self { task: self.task.priority(priority), ..self }
    }

    /// As [`JoinSet::spawn`].
    #[track_caller]
    pub fn spawn<F>(self, future: F) -> io::Result<AbortHandle>
    where
        F: Future<Output = T> + Send + 'static,
        T: Send,
    {
        add(self.set, boxed_if_large!(future: F, pin, self.task.spawn(future)))
    }

    /// As [`JoinSet::spawn_on`].
    #[track_caller]
    pub fn spawn_on<F>(self, future: F, handle: &Handle) -> io::Result<AbortHandle>
    where
        F: Future<Output = T> + Send + 'static,
        T: Send,
    {
        add(self.set, boxed_if_large!(future: F, pin, self.task.spawn_on(future, handle)))
    }

    /// As [`JoinSet::spawn_local`].
    #[track_caller]
    pub fn spawn_local<F>(self, future: F) -> io::Result<AbortHandle>
    where
        F: Future<Output = T> + 'static,
    {
        add(self.set, boxed_if_large!(future: F, pin, self.task.spawn_local(future)))
    }

    /// As [`JoinSet::spawn_local_on`].
    #[track_caller]
    pub fn spawn_local_on<F>(self, future: F, local_set: &LocalSet) -> io::Result<AbortHandle>
    where
        F: Future<Output = T> + 'static,
    {
        add(self.set, boxed_if_large!(future: F, pin, self.task.spawn_local_on(future, local_set)))
    }

    /// As [`JoinSet::spawn_blocking`].
    #[track_caller]
    pub fn spawn_blocking<F>(self, f: F) -> io::Result<AbortHandle>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send,
    {
        add(self.set, boxed_if_large!(f: F, new, self.task.spawn_blocking(f)))
    }

    /// As [`JoinSet::spawn_blocking_on`].
    #[track_caller]
    pub fn spawn_blocking_on<F>(self, f: F, handle: &Handle) -> io::Result<AbortHandle>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send,
    {
        add(self.set, boxed_if_large!(f: F, new, self.task.spawn_blocking_on(f, handle)))
    }
}

fn add<T: 'static>(
    set: &mut JoinSet<T>,
    task: io::Result<JoinHandle<T>>,
) -> io::Result<AbortHandle> {
    task.map(|task| set.insert(task))
}

impl<T> fmt::Debug for Builder<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("set", &self.set).field("task", &self.task).finish()
    }
}
