//! Where nothing of a child can be polled. Its pipes are served by the blocking pool.

use std::fs::File;
use std::io::{self, IoSlice, Write};
use std::process::{Child, ExitStatus};
use std::sync::Arc;
use std::task::{Context, Poll};

use crate::engine::shutdown_error;
use crate::io::ReadBuf;
use crate::io::offload::backlog::Destination;
use crate::io::offload::{DEFAULT_LIMIT, Job, Offload};
use crate::sys::process::OwnedPipe;

pub(super) fn prepare() -> io::Result<()> {
    Ok(())
}

/// No runtime has a part in the wait for a child.
pub(super) struct Origin;

impl Origin {
    pub(super) fn here() -> Self {
        Self
    }
}

/// There is no such event.
pub(super) enum ExitEvent {}

impl ExitEvent {
    pub(super) fn open(_: &Child, _: &Origin) -> Option<Self> {
        None
    }

    pub(super) fn poll(
        &mut self,
        _: &mut Context<'_>,
        _: &mut Child,
    ) -> Poll<Option<io::Result<ExitStatus>>> {
        match *self {}
    }
}

pub(super) struct Pipe {
    file: Arc<File>,
    offload: Offload,
}

impl Pipe {
    pub(super) fn new(end: OwnedPipe) -> io::Result<Self> {
        Ok(Self { file: Arc::new(end.into()), offload: Offload::new(shutdown_error) })
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }

    pub(super) fn into_blocking(self) -> io::Result<OwnedPipe> {
        // A job that is under way keeps the original.
        Arc::try_unwrap(self.file).or_else(|file| file.try_clone()).map(OwnedPipe::from)
    }

    pub(super) fn poll_read(
        &mut self,
        cx: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.offload.poll_read(cx, into, DEFAULT_LIMIT, |_, baton, total| {
            let file = Arc::clone(&self.file);
            Job::new(baton, move |staging| staging.fill(&*file, total)).spawn();
            Poll::Ready(())
        })
    }

    pub(super) fn poll_write(
        &mut self,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let file = Arc::clone(&self.file);
        self.offload.poll_write(
            cx,
            slices,
            DEFAULT_LIMIT,
            || Destination::Pipe,
            move |staging| (&*file).write_all(staging.outgoing()),
        )
    }

    pub(super) fn poll_flush(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.offload.poll_flush(cx)
    }
}

impl std::fmt::Debug for Pipe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Pipe").field(&self.file).finish()
    }
}
