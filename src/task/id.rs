//! Task ids.

use core::fmt;
use core::num::NonZeroU64;

use crate::engine;

/// Tells a task from every other task of the process.
///
/// Unlike on tokio, a task that was spawned later may have a lower id.
///
/// # Examples
///
/// ```
/// use tokaido::task;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let task = tokaido::spawn(async { task::id() });
/// let seen_from_outside = task.id();
/// assert_eq!(task.await.unwrap(), seen_from_outside);
/// # }
/// ```
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(NonZeroU64);

impl Id {
    pub(crate) fn new(id: engine::task::Id) -> Self {
        Self(id.0)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

/// The id of the running task.
///
/// # Panics
///
/// Panics outside a task. The future that is given to `block_on` is not a task.
#[track_caller]
pub fn id() -> Id {
    try_id().expect("Can't get a task id when not inside a task")
}

/// The id of the running task, or `None` outside a task.
///
/// # Examples
///
/// ```
/// use tokaido::task;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// assert_eq!(task::try_id(), None); // The body of `main` is not a task.
/// assert!(tokaido::spawn(async { task::try_id() }).await.unwrap().is_some());
/// # }
/// ```
#[track_caller]
pub fn try_id() -> Option<Id> {
    engine::task::Id::current().map(Id::new)
}
