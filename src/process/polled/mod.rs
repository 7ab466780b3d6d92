//! Where the reactor can watch a child's pipes, and perhaps its exit.

mod pipe;
mod roaming;

use std::io;
use std::process::{Child, ExitStatus};
use std::task::{Context, Poll};

pub(super) use self::pipe::Pipe;
use self::roaming::Roaming;
use crate::engine::runtime::current_reactor;
use crate::sys;

/// Fails, before a child is started, where its pipes could not be served.
#[track_caller]
pub(super) fn prepare() -> io::Result<()> {
    current_reactor().map(drop)
}

/// A child's exit, as an event of the reactor.
pub(super) struct ExitEvent(Roaming);

impl ExitEvent {
    /// `None` where the system has no such event, or there is no reactor.
    pub(super) fn open(child: &Child) -> Option<Self> {
        sys::process::exit_descriptor(child).and_then(Roaming::try_new).map(Self)
    }

    /// Reaps `child` once it has exited. Gives `None` if no reactor is left to tell of that.
    pub(super) fn poll(
        &mut self,
        cx: &mut Context<'_>,
        child: &mut Child,
    ) -> Poll<Option<io::Result<ExitStatus>>> {
        // The descriptor may be readable early: a debugger gets to see the exit first.
        let mut reap = || child.try_wait().transpose().ok_or(io::ErrorKind::WouldBlock.into());
        self.0.poll(cx, |cx, source| source.poll_read_with(cx, &mut reap)).map(Result::ok)
    }
}
