//! Task ids.

use core::fmt;
use core::num::NonZeroU64;

use crate::engine;

/// Tells a task from every other task of the process. Ids say nothing of the order of spawning.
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
/// Outside a task. The future that is given to `block_on` is not a task.
#[track_caller]
pub fn id() -> Id {
    try_id().expect("Can't get a task id when not inside a task")
}

/// The id of the running task, or `None` outside a task.
#[track_caller]
pub fn try_id() -> Option<Id> {
    engine::task::Id::current().map(Id::new)
}
