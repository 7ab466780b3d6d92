//! A descriptor that follows its user from one runtime to another.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::task::Poll;

use crate::engine::runtime::try_current_reactor;
use crate::engine::source::Source;

#[derive(Debug)]
pub(super) struct Roaming {
    source: Source<Arc<File>>,
    /// The address of the source's reactor, which the source keeps allocated.
    home: Option<usize>,
}

fn here() -> Option<usize> {
    try_current_reactor().map(|reactor| Arc::as_ptr(&reactor).addr())
}

impl Roaming {
    #[track_caller]
    pub(super) fn new(fd: OwnedFd) -> io::Result<Self> {
        Ok(Self { source: Source::lazy(Arc::new(fd.into()))?, home: here() })
    }

    /// As `new`, but `None` where there is no reactor to be had.
    pub(super) fn try_new(fd: OwnedFd) -> Option<Self> {
        here().and_then(|_| Self::new(fd).ok())
    }

    pub(super) fn file(&self) -> &File {
        self.source.get_ref()
    }

    pub(super) fn into_fd(self) -> OwnedFd {
        let file = Arc::clone(self.source.get_ref());
        drop(self);
        Arc::into_inner(file).expect("only the source had the file").into()
    }

    /// Polls `operation`. Unless that succeeds, moves to the caller's runtime and polls again: the
    /// old one may have shut down, or have nobody to drive it.
    pub(super) fn poll<T>(
        &mut self,
        mut operation: impl FnMut(&Source<Arc<File>>) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        let poll = operation(&self.source);
        if matches!(poll, Poll::Ready(Ok(_))) {
            return poll;
        }
        match here() {
            here @ Some(_) if here != self.home => {
                *self =
                    Self { source: Source::lazy(Arc::clone(self.source.get_ref()))?, home: here };
                operation(&self.source)
            }
            _ => poll,
        }
    }
}
