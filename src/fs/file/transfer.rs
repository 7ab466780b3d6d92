//! Reading, writing and seeking.

use std::io::{self, IoSlice, Seek, SeekFrom, Write};
use std::mem;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use super::descriptor::Descriptor;
use super::{File, ring_read};
use crate::engine::{chooser, coop};
use crate::fs::call;
use crate::io::offload::backlog::Abandoned;
use crate::io::offload::{Baton, Job, Offload, Staging};
use crate::io::{AsyncRead, AsyncSeek, AsyncWrite, ReadBuf};

impl File {
    fn poll_read_stream(
        &mut self,
        cx: &mut Context<'_>,
        dst: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if let Some(baton) = self.offload.try_baton() {
            baton?.write_failure.mention()?;
        }
        let reads = self.stream_reads.get_or_insert_with(|| Offload::new(call::refusal).into());
        reads.poll_read(cx, dst, self.max_buf_size, |cx, baton, total| {
            // The read may be for what an earlier write brings about.
            drop(ready!(self.offload.poll_baton(cx)));
            let descriptor = Arc::clone(&self.descriptor);
            Job::endless(baton, move |staging| staging.fill(&descriptor.std, total)).spawn();
            Poll::Ready(())
        })
    }

    /// Reads a file that is not known to be a stream. If it is one after all, the task is woken.
    fn poll_read_stored(
        &mut self,
        cx: &mut Context<'_>,
        dst: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let File { descriptor, offload, has_read, max_buf_size, .. } = self;
        offload.poll_read(cx, dst, *max_buf_size, |cx, mut baton, total| {
            baton.seek_failure = None;
            let is_first = !mem::replace(has_read, true);
            if !descriptor.is_stream() && !descriptor.read_cached(&mut baton, total) {
                // Programs count on a file's read being short only at its end. So a part that was
                // cached waits for the rest.
                if let Err(baton) = ring_read::start(descriptor, total, baton) {
                    spawn_read(Arc::clone(descriptor), total, baton);
                }
            } else if !is_first || descriptor.is_stream() {
                // The first read follows the wait for the open, so no loop is without a yield.
                // Sparing it lets a server send a small file in one piece with its head.
                coop::yield_turn(cx);
                return Poll::Pending;
            }
            Poll::Ready(())
        })
    }

    /// Whether a seed may make this file's reads and writes short. A device may refuse a part of a
    /// record, or take each write as one message.
    fn may_be_cut(&self) -> bool {
        chooser::is_on() && crate::sys::fs::id_of(&self.descriptor.std).is_some()
    }
}

pub(super) fn spawn_read(descriptor: Arc<Descriptor>, total: usize, baton: Baton) {
    let earlier = Abandoned::now();
    let read = move |staging: &mut Staging| {
        descriptor.prepare(earlier);
        if !descriptor.is_stream() {
            staging.fill(&descriptor.std, total);
        }
    };
    Job::new(baton, read).spawn();
}

impl AsyncRead for File {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        dst: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        if this.descriptor.is_stream() {
            this.poll_read_stream(cx, dst)
        } else if this.may_be_cut() {
            if this.is_idle()? {
                chooser::before_file_call()?;
            }
            chooser::read(cx, dst, |cx, dst| this.poll_read_stored(cx, dst))
        } else {
            this.poll_read_stored(cx, dst)
        }
    }
}

impl AsyncWrite for File {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        src: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(&src[..src.len().min(u32::MAX as usize)])])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let whole = if self.may_be_cut() { 0 } else { usize::MAX };
        let File { descriptor, offload, max_buf_size, .. } = self.get_mut();
        let lent = Arc::clone(descriptor);
        let write = move |staging: &mut Staging| {
            staging.seek_failure = None;
            staging.rewind(&lent.std)?;
            (&lent.std).write_all(staging.outgoing())
        };
        chooser::write_vectored(cx, bufs, whole, |cx, bufs| {
            offload.poll_write(cx, bufs, *max_buf_size, || descriptor.destination(), write)
        })
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.offload.poll_flush(cx)
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(cx)
    }
}

impl AsyncSeek for File {
    fn start_seek(mut self: Pin<&mut Self>, pos: SeekFrom) -> io::Result<()> {
        let mut baton = self.offload.try_baton().ok_or_else(|| {
            io::Error::other(
                "other file operation is pending, call poll_complete before start_seek",
            )
        })??;
        baton.write_failure.mention()?;
        // Finding the end may mean asking a server. Any other seek only sets a number.
        if !matches!(pos, SeekFrom::End(_)) && self.descriptor.is_cursor_free() {
            seek(&self.descriptor.std, &mut baton, pos);
            self.owes_yield = true;
        } else {
            let (descriptor, earlier) = (Arc::clone(&self.descriptor), Abandoned::now());
            let work = move |staging: &mut Staging| {
                descriptor.prepare(earlier);
                seek(&descriptor.std, staging, pos);
            };
            Job::new(baton, work).spawn();
        }
        Ok(())
    }

    fn poll_complete(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<u64>> {
        if mem::take(&mut self.owes_yield) {
            coop::yield_turn(cx);
            return Poll::Pending;
        }
        coop::awaiting(coop::Awaited::BlockingJob, cx, |cx| {
            let mut baton = ready!(self.offload.poll_baton(cx))?;
            baton.write_failure.mention()?;
            Poll::Ready(baton.seek_failure.take().map_or(Ok(baton.position), Err))
        })
    }
}

fn seek(mut file: &std::fs::File, staging: &mut Staging, to: SeekFrom) {
    let result = staging.rewind(file).and_then(|()| file.seek(to));
    staging.seek_failure = result.map(|position| staging.position = position).err();
}
