//! Task dumps: where each task of a runtime is waiting.
//!
//! This module needs Linux, `--cfg tokio_unstable` and the feature `taskdump`. File names and line
//! numbers need debug info.
//!
//! ```
//! use tokaido::runtime::Handle;
//! use tokaido::sync::Notify;
//!
//! async fn wait_for_orders() {
//!     Notify::new().notified().await;
//! }
//!
//! # #[tokaido::main(flavor = "current_thread")] async fn main() {
//! let clerk = tokaido::spawn(wait_for_orders());
//! let dump = Handle::current().dump().await;
//! for task in dump.tasks().iter() {
//!     println!("task {}:\n{}", task.id(), task.trace());
//! }
//! assert!(dump.tasks().iter().any(|task| task.id() == clerk.id()));
//! # }
//! ```

mod frames;
mod trace;
mod tree;

use std::future::poll_fn;

pub use self::frames::{Backtrace, BacktraceFrame, BacktraceSymbol};
pub use self::trace::{Root, Trace, TraceMeta, trace_with};
use super::Handle;
use crate::engine::coop;
use crate::engine::task::Activity;
use crate::options::dump::{self, Request};
use crate::task::Id;

impl Handle {
    /// Finds out where each task of this runtime is waiting.
    ///
    /// Each task is woken and polled once in the manner of [`Trace::capture`], on a worker as usual.
    /// The runtime goes on meanwhile, so the traces are not all of the same instant. That takes
    /// two polls and a walk of the stack for each task, so do not do it often.
    ///
    /// A task is left out if it ends during the dump, or is blocked in `block_in_place` or in a
    /// nested `block_on`. So are the tasks of a `LocalSet`, and blocking jobs. The dump of a
    /// current-thread runtime that no thread is running is empty.
    ///
    /// The dump waits for a task that is stuck in a poll, so give it a
    /// [`timeout`](crate::time::timeout). The [watchdog](crate::diagnostics::Watchdog) finds such
    /// a task.
    ///
    /// # Cancel safety
    ///
    /// Cancel safe: the tasks that have not been traced yet get an ordinary poll.
    pub async fn dump(&self) -> Dump {
        let request = Request::new();
        if self.0.is_running() {
            let pool = self.0.pool();
            for task in pool.registry().snapshot() {
                if request.ask(task.id(), || task.activity() == Activity::Finished) {
                    task.wake();
                }
            }
            // The whole pool has just been given work, so its workers need not wake one by one.
            pool.unpark_all();
        }
        let mut answers = poll_fn(|cx| coop::budgeted(cx, |cx| request.poll(cx.waker()))).await;
        answers.sort_unstable_by_key(|&(id, _)| id);
        let task = |(id, stacks)| Task { id: Id::new(id), trace: Trace(stacks) };
        Dump(Tasks(answers.into_iter().map(task).collect()))
    }

    /// Whether the running poll is one of [`Trace::capture`]. tokio has it for its tests.
    #[doc(hidden)]
    pub fn is_tracing() -> bool {
        dump::is_tracing()
    }
}

/// What [`Handle::dump`] found.
#[derive(Debug)]
pub struct Dump(Tasks);

impl Dump {
    /// The tasks that were traced.
    pub fn tasks(&self) -> &Tasks {
        &self.0
    }
}

/// The tasks of a [`Dump`].
#[derive(Debug)]
pub struct Tasks(Vec<Task>);

impl Tasks {
    /// The tasks, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = &Task> {
        self.0.iter()
    }
}

/// One task of a [`Dump`].
#[derive(Debug)]
pub struct Task {
    id: Id,
    trace: Trace,
}

impl Task {
    /// The id that its `JoinHandle` has. [`diagnostics::tasks`](crate::diagnostics::tasks) gives
    /// the name and the place of the spawn for an id.
    pub fn id(&self) -> Id {
        self.id
    }

    /// Where it was waiting.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }
}
