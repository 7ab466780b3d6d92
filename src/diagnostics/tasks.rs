//! The list of the live tasks.

use std::ops::Deref;
use std::panic::Location;
use std::{fmt, slice, vec};

use crate::engine::task::{Activity, Header};
use crate::options::pools;
use crate::task::Id;

/// Lists the tasks that have not finished, by id, of every runtime and `LocalSet` in the process.
///
/// Any thread may call this, also while all workers are blocked, and it needs no watchdog. Tasks go
/// on running meanwhile, so the entries are not all of the same instant. Jobs of `spawn_blocking`
/// and the futures of `block_on` are not listed.
///
/// # Examples
///
/// To find a leak of tasks, count them by the place where they were spawned:
///
/// ```
/// use std::collections::HashMap;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// for _ in 0..3 {
///     tokaido::spawn(std::future::pending::<()>());
/// }
///
/// let mut counts = HashMap::new();
/// for task in tokaido::diagnostics::tasks().iter() {
///     *counts.entry(task.spawned_at()).or_insert(0) += 1;
/// }
/// assert_eq!(counts.values().max(), Some(&3));
/// # Ok(())
/// # }
/// ```
#[inline] // The sort is compiled only in the programs that ask.
pub fn tasks() -> TaskList {
    let mut tasks: Vec<_> =
        pools::live_tasks().iter().filter_map(|task| TaskInfo::of(task)).collect();
    tasks.sort_unstable_by_key(TaskInfo::id);
    TaskList(tasks)
}

/// What [`tasks`] found. It derefs to a slice, and displays as a table.
#[derive(Clone, Debug)]
pub struct TaskList(Vec<TaskInfo>);

impl Deref for TaskList {
    type Target = [TaskInfo];

    fn deref(&self) -> &[TaskInfo] {
        &self.0
    }
}

impl IntoIterator for TaskList {
    type Item = TaskInfo;
    type IntoIter = vec::IntoIter<TaskInfo>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a TaskList {
    type Item = &'a TaskInfo;
    type IntoIter = slice::Iter<'a, TaskInfo>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Display for TaskList {
    #[inline] // As for `tasks`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = ["ID", "STATE", "NAME", "SPAWNED AT"].map(String::from);
        let row = |task: &TaskInfo| {
            let name = task.name().unwrap_or("-").replace(char::is_control, " ");
            [task.id.to_string(), task.state.to_string(), name, task.location.to_string()]
        };
        let rows: Vec<_> = [heading].into_iter().chain(self.iter().map(row)).collect();
        let [ids, states, names] = [0, 1, 2].map(|column| {
            // Padding has a limit, and one long name should not stretch every row.
            rows.iter().map(|row| row[column].chars().count().min(40)).max().unwrap_or(0)
        });
        let mut separator = "";
        for [id, state, name, location] in rows {
            write!(f, "{separator}{id:>ids$}  {state:states$}  {name:names$}  {location}")?;
            separator = "\n";
        }
        Ok(())
    }
}

/// One task, as [`tasks`] found it. It displays as one line.
#[derive(Clone, Debug)]
pub struct TaskInfo {
    id: Id,
    name: Option<Box<str>>,
    location: &'static Location<'static>,
    state: TaskState,
}

impl TaskInfo {
    fn of(task: &Header) -> Option<Self> {
        let state = match task.activity() {
            Activity::Queued => TaskState::Queued,
            Activity::Running => TaskState::Running,
            Activity::Waiting => TaskState::Waiting,
            Activity::Finished => return None,
        };
        let name = task.name().map(Box::from);
        Some(Self { id: Id::new(task.id()), name, location: task.location(), state })
    }

    /// The id that its `JoinHandle` has.
    pub fn id(&self) -> Id {
        self.id
    }

    /// The name that [`Builder::name`](crate::task::Builder::name) gave it.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Where in the source it was spawned.
    pub fn spawned_at(&self) -> &'static Location<'static> {
        self.location
    }

    /// What it was doing.
    pub fn state(&self) -> TaskState {
        self.state
    }
}

impl fmt::Display for TaskInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name().map_or_else(String::new, |name| format!(" {name:?}"));
        write!(f, "task {}{name} (spawned at {}) is {}", self.id, self.location, self.state)
    }
}

/// What a task is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TaskState {
    /// It is ready, and waits for a worker.
    Queued,
    /// It is being polled.
    Running,
    /// It waits for something to wake it.
    Waiting,
}

impl fmt::Display for TaskState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Waiting => "waiting",
        })
    }
}
