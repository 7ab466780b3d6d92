//! Task priorities.

/// How urgent a task is. It keeps its priority for life.
///
/// A worker runs the most urgent task that is ready, but within a share: while every level has
/// work, `Realtime`, `High`, `Normal` and `Low` get 16, 8, 4 and 1 of each 29 polls. So only `Idle`
/// can starve. A poll that has begun is never interrupted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Priority {
    /// Runs only on a worker that has found nothing else to do.
    Idle,
    /// Bulk work, which gives way to ordinary tasks.
    Low,
    /// The priority of every task that was not given another.
    #[default]
    Normal,
    /// Goes ahead of ordinary tasks.
    High,
    /// Goes ahead of everything else. It is no promise of a deadline.
    Realtime,
}
