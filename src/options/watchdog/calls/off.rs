//! The twin of `mod.rs` where no stack can be read.

use super::report::{ReportKind, Subject};
use crate::sys::stack::Stack;

#[derive(Clone)]
pub(crate) enum Calls {}

impl Calls {
    pub(super) fn of(stack: &Stack, _kind: ReportKind) -> Option<Self> {
        match *stack {}
    }

    pub(crate) fn all(&self) -> &str {
        match *self {}
    }

    pub(super) fn summary(&self) -> &str {
        match *self {}
    }

    pub(super) fn site(&self) -> &str {
        match *self {}
    }

    pub(super) fn brief(&self, _first: &Subject) -> Self {
        match *self {}
    }
}
