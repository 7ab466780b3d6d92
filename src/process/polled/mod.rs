//! Where the reactor can watch a child's pipes, and perhaps its exit.

mod pipe;
mod roaming;

use std::io;
use std::process::{Child, ExitStatus};
use std::task::{Context, Poll};

pub(super) use self::pipe::Pipe;
use self::roaming::Roaming;
use crate::engine::driver::Home;
use crate::engine::runtime::{current_home, current_reactor, home_or};
use crate::sys;

/// Fails, before a child is started, where its pipes could not be served.
#[track_caller]
pub(super) fn prepare() -> io::Result<()> {
    current_reactor().map(drop)
}

/// The runtime that has spawned a child. It serves a wait that is made outside any runtime.
pub(super) struct Origin(Home);

impl Origin {
    pub(super) fn here() -> Self {
        Self(current_home())
    }
}

/// A child's exit, as an event of the reactor.
pub(super) struct ExitEvent(Roaming);

impl ExitEvent {
    /// `None` where the system has no such event, or there is no reactor.
    pub(super) fn open(child: &Child, origin: &Origin) -> Option<Self> {
        Roaming::try_new(sys::process::exit_descriptor(child)?, home_or(&origin.0)).map(Self)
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
