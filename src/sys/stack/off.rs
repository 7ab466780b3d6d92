//! The twin of `mod.rs` where no stack can be read.

pub(crate) struct Thread;

impl Thread {
    pub(crate) fn current() -> Self {
        Self
    }

    pub(crate) fn stack(&self) -> Option<Stack> {
        None
    }
}

pub(crate) enum Stack {}

impl Stack {
    pub(crate) fn here() -> Option<Self> {
        None
    }
}
