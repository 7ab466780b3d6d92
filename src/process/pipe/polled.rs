//! A pipe that the reactor watches.

use std::fs::File;
use std::io::{self, IoSlice, Write};
use std::task::{Context, Poll};

use crate::engine::runtime::current_reactor;
use crate::io::ReadBuf;
use crate::process::roaming::Roaming;
use crate::sys::process::{OwnedPipe, set_nonblocking};

/// Fails, before a child is started, where its pipes could not be served.
#[track_caller]
pub(in crate::process) fn prepare() -> io::Result<()> {
    current_reactor().map(drop)
}

#[derive(Debug)]
pub(super) struct Pipe(Roaming);

impl Pipe {
    #[track_caller]
    pub(super) fn new(end: OwnedPipe) -> io::Result<Self> {
        set_nonblocking(&end, true)?;
        Ok(Self(Roaming::new(end)?))
    }

    pub(super) fn file(&self) -> &File {
        self.0.file()
    }

    pub(super) fn into_blocking(self) -> io::Result<OwnedPipe> {
        let end = self.0.into_fd();
        set_nonblocking(&end, false)?;
        Ok(end)
    }

    pub(super) fn poll_read(
        &mut self,
        cx: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.0.poll(|source| source.poll_read(cx, into))
    }

    pub(super) fn poll_write(
        &mut self,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.0.poll(|source| {
            source.poll_write_with(cx, || (&**source.get_ref()).write_vectored(slices))
        })
    }

    pub(super) fn poll_flush(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
