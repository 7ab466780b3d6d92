//! What a task can wait for, as the chooser's reports name it.

/// Which task a report speaks of. Tasks count from 1, in the order in which their pool got them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Label {
    /// The future of a `block_on`, such as the body of a test.
    Main,
    Task(u32),
    /// A task of a `LocalSet`.
    Local(u32),
}

/// Something that has returned `Pending`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Awaited {
    /// The lock or semaphore at this address.
    Permits(usize),
    Task(Label),
    /// Any task of a `JoinSet`.
    JoinSet,
    Timer,
    BlockingJob,
    /// Anything else, which another thread or the system may bring about.
    Event(&'static str),
}
