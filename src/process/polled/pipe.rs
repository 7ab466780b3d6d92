//! A pipe that the reactor watches.

use std::fs::File;
use std::io::{self, IoSlice, Write};
use std::os::fd::AsFd;
use std::task::{Context, Poll};

use super::roaming::Roaming;
use crate::engine::chooser;
use crate::engine::source::Stream;
use crate::io::ReadBuf;
use crate::sys::descriptor::set_nonblocking;
use crate::sys::process::OwnedPipe;

#[derive(Debug)]
pub(in crate::process) struct Pipe(Roaming);

impl Pipe {
    #[track_caller]
    pub(in crate::process) fn new(end: OwnedPipe) -> io::Result<Self> {
        set_nonblocking(end.as_fd(), true)?;
        Ok(Self(Roaming::new(end)?))
    }

    pub(in crate::process) fn file(&self) -> &File {
        self.0.file()
    }

    pub(in crate::process) fn into_blocking(self) -> io::Result<OwnedPipe> {
        let end = self.0.into_fd();
        set_nonblocking(end.as_fd(), false)?;
        Ok(end)
    }

    pub(in crate::process) fn poll_read(
        &mut self,
        cx: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.0.poll(cx, |cx, source| source.poll_read(cx, into))
    }

    pub(in crate::process) fn poll_write(
        &mut self,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.0.poll(cx, |cx, source| {
            chooser::write_vectored(cx, slices, File::WHOLE_WRITE, |cx, slices| {
                source.poll_write_with(cx, || (&**source.get_ref()).write_vectored(slices))
            })
        })
    }

    pub(in crate::process) fn poll_flush(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
