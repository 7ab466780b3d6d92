//! Spawning a task with a name or a priority.

use std::io;

use super::{JoinHandle, LocalSet, Priority};
use crate::engine::blocking::Obligation;
use crate::engine::local::Spawner;
use crate::engine::spawn::{self, boxed_if_large};
use crate::engine::task::{self, Options};
use crate::runtime::Handle;

/// Spawns a task with a name or a [`Priority`].
///
/// It has the signatures of tokio's unstable builder, and needs no `cfg`. Only the blocking methods
/// can fail, when the system refuses a thread. Each panics where its namesake does.
///
/// ```
/// use tokaido::task::{Builder, Priority};
///
/// # #[tokaido::main]
/// # async fn main() -> std::io::Result<()> {
/// let heartbeat = Builder::new().name("heartbeat").priority(Priority::High).spawn(async { 1 })?;
/// assert_eq!(heartbeat.await?, 1);
/// # Ok(())
/// # }
/// ```
#[derive(Debug, Default)]
pub struct Builder<'a> {
    name: Option<&'a str>,
    priority: Priority,
}

impl<'a> Builder<'a> {
    /// A builder of a task with no name and [`Priority::Normal`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the task, for the diagnostics.
    #[must_use]
    pub fn name(&self, name: &'a str) -> Self {
        Self { name: Some(name), ..*self }
    }

    /// Sets the task's priority. Blocking tasks have none: they start in order.
    #[must_use]
    pub fn priority(&self, priority: Priority) -> Self {
        Self { priority, ..*self }
    }

    #[track_caller]
    fn options(&self) -> Options<'a> {
        Options { name: self.name, priority: self.priority, ..Options::here() }
    }

    /// As [`spawn`](super::spawn()).
    #[track_caller]
    pub fn spawn<Fut>(self, future: Fut) -> io::Result<JoinHandle<Fut::Output>>
    where
        Fut: Future + Send + 'static,
        Fut::Output: Send + 'static,
    {
        let (task, join) = boxed_if_large!(future: Fut, pin, task::new(future, self.options()));
        spawn::here(task);
        Ok(JoinHandle(join))
    }

    /// As [`Handle::spawn`].
    #[track_caller]
    pub fn spawn_on<Fut>(self, future: Fut, handle: &Handle) -> io::Result<JoinHandle<Fut::Output>>
    where
        Fut: Future + Send + 'static,
        Fut::Output: Send + 'static,
    {
        let (task, join) = boxed_if_large!(future: Fut, pin, task::new(future, self.options()));
        handle.0.pool().spawn(task);
        Ok(JoinHandle(join))
    }

    /// As [`spawn_local`](super::spawn_local).
    #[track_caller]
    pub fn spawn_local<Fut>(self, future: Fut) -> io::Result<JoinHandle<Fut::Output>>
    where
        Fut: Future + 'static,
        Fut::Output: 'static,
    {
        Ok(JoinHandle(
            boxed_if_large!(future: Fut, pin, Spawner::current().spawn(future, self.options())),
        ))
    }

    /// As [`LocalSet::spawn_local`].
    #[track_caller]
    pub fn spawn_local_on<Fut>(
        self,
        future: Fut,
        local_set: &LocalSet,
    ) -> io::Result<JoinHandle<Fut::Output>>
    where
        Fut: Future + 'static,
        Fut::Output: 'static,
    {
        Ok(JoinHandle(
            boxed_if_large!(future: Fut, pin, local_set.pool.spawner().spawn(future, self.options())),
        ))
    }

    /// As [`spawn_blocking`](super::spawn_blocking).
    #[track_caller]
    pub fn spawn_blocking<Function, Output>(
        self,
        function: Function,
    ) -> io::Result<JoinHandle<Output>>
    where
        Function: FnOnce() -> Output + Send + 'static,
        Output: Send + 'static,
    {
        boxed_if_large!(function: Function, new, self.spawn_blocking_on(function, &Handle::current()))
    }

    /// As [`Handle::spawn_blocking`].
    #[track_caller]
    pub fn spawn_blocking_on<Function, Output>(
        self,
        function: Function,
        handle: &Handle,
    ) -> io::Result<JoinHandle<Output>>
    where
        Function: FnOnce() -> Output + Send + 'static,
        Output: Send + 'static,
    {
        boxed_if_large!(function: Function, new, spawn::blocking_on(&handle.0, function, self.options(), Obligation::None)).map(JoinHandle)
    }
}
