//! A descriptor that works wherever it is polled, even once the runtime that made it has ended.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::task::{Context, Poll};

use crate::engine::driver::Home;
use crate::engine::runtime;
use crate::engine::source::Source;

#[derive(Debug)]
pub(super) struct Roaming {
    source: Source<Arc<File>>,
    home: Home,
}

impl Roaming {
    #[track_caller]
    pub(super) fn new(fd: OwnedFd) -> io::Result<Self> {
        Self::here(Arc::new(fd.into()))
    }

    #[track_caller]
    fn here(file: Arc<File>) -> io::Result<Self> {
        Ok(Self { source: Source::lazy(file)?, home: runtime::current_home() })
    }

    /// As `new`, but `None` where there is no reactor to be had.
    pub(super) fn try_new(fd: OwnedFd, home: Home) -> Option<Self> {
        let source = Source::lazy_on(home.reactor()?, Arc::new(fd.into())).ok()?;
        Some(Self { source, home })
    }

    pub(super) fn file(&self) -> &File {
        self.source.get_ref()
    }

    pub(super) fn into_fd(self) -> OwnedFd {
        let file = Arc::clone(self.source.get_ref());
        drop(self);
        Arc::into_inner(file).expect("only the source had the file").into()
    }

    /// Polls `operation`. If the descriptor's runtime has ended, it moves to the caller's first.
    pub(super) fn poll<T>(
        &mut self,
        cx: &mut Context<'_>,
        mut operation: impl FnMut(&mut Context<'_>, &Source<Arc<File>>) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        let mut poll = operation(cx, &self.source);
        let has_failed = matches!(poll, Poll::Ready(Err(_)));
        if has_failed && self.home.is_gone() && runtime::try_current_reactor().is_some() {
            *self = Self::here(Arc::clone(self.source.get_ref()))?;
            poll = operation(cx, &self.source);
        }
        if poll.is_pending() {
            runtime::keep_served(&mut self.home, cx.waker());
        }
        poll
    }
}
