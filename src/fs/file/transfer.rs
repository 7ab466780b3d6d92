//! Reading, writing and seeking.

use std::io::{self, IoSlice, Seek, SeekFrom, Write};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use super::{File, ring_read};
use crate::engine::{coop, seeded};
use crate::fs::{call, fairness};
use crate::io::offload::{Job, Offload, Staging, readers};
use crate::io::{AsyncRead, AsyncSeek, AsyncWrite, ReadBuf};

impl File {
    fn poll_read_stream(
        &mut self,
        cx: &mut Context<'_>,
        dst: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if let Some(turn) = self.offload.try_turn() {
            turn?.mention_write_failure()?;
        }
        let reads = self.stream_reads.get_or_insert_with(|| Offload::new(call::refusal).into());
        reads.poll_read(cx, dst, |turn, dst| {
            let wanted = dst.remaining().min(self.max_buf_size);
            let descriptor = Arc::clone(&self.descriptor);
            let read = move |staging: &mut Staging| staging.fill(&descriptor.std, wanted);
            readers::start(|| Job::new(turn, read))?;
            Poll::Pending
        })
    }

    /// Reads a file whose bytes are all there already.
    #[inline]
    fn poll_read_stored(
        &mut self,
        cx: &mut Context<'_>,
        dst: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let File { descriptor, offload, checkpoint, max_buf_size, .. } = self;
        if descriptor.may_read_cached() && dst.remaining() > 0 {
            ready!(checkpoint.poll(cx));
        }
        offload.poll_read(cx, dst, |mut turn, dst| {
            turn.seek_failure = None;
            let wanted = dst.remaining().min(*max_buf_size);
            let start = dst.filled().len();
            if descriptor.read_cached(dst, wanted) {
                fairness::charge(dst.filled().len() - start);
                return Poll::Ready(Ok(()));
            }
            fairness::note_trip();
            // Programs count on a file's read being short only at its end. So a cached part waits
            // for the rest.
            if dst.filled().len() > start {
                turn.keep(&dst.filled()[start..]);
                dst.set_filled(start);
            }
            let Err(turn) = ring_read::start(descriptor, wanted, turn) else {
                return Poll::Pending;
            };
            let descriptor = Arc::clone(descriptor);
            let read = move |staging: &mut Staging| {
                descriptor.settle();
                staging.fill(&descriptor.std, wanted);
            };
            Job::new(turn, read).spawn();
            Poll::Pending
        })
    }
}

impl AsyncRead for File {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        dst: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.descriptor.is_stream() {
            return self.get_mut().poll_read_stream(cx, dst);
        }
        // A device may refuse a read of part of a record.
        if seeded::is_on() && self.descriptor.destination().is_none() {
            return self.get_mut().poll_read_stored(cx, dst);
        }
        seeded::read(cx, dst, |cx, dst| self.get_mut().poll_read_stored(cx, dst))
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
        let File { descriptor, offload, max_buf_size, .. } = self.get_mut();
        let descriptor = Arc::clone(descriptor);
        // A device may take each write as one message.
        let whole = if descriptor.destination().is_some() { 0 } else { usize::MAX };
        seeded::write_vectored(cx, bufs, whole, |cx, bufs| {
            offload.poll_write(cx, bufs, *max_buf_size, descriptor.destination(), move |staging| {
                staging.prepare_write(&descriptor.std)?;
                (&descriptor.std).write_all(staging.outgoing())
            })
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
    fn start_seek(self: Pin<&mut Self>, pos: SeekFrom) -> io::Result<()> {
        let mut turn = self.offload.try_turn().ok_or_else(|| {
            io::Error::other(
                "other file operation is pending, call poll_complete before start_seek",
            )
        })??;
        turn.mention_write_failure()?;
        // Finding the end may mean asking a server. Any other seek only sets a number.
        if !matches!(pos, SeekFrom::End(_)) && self.descriptor.is_cursor_free() {
            seek(&self.descriptor.std, &mut turn, pos);
        } else {
            let descriptor = Arc::clone(&self.descriptor);
            let work = move |staging: &mut Staging| {
                descriptor.settle();
                seek(&descriptor.std, staging, pos);
            };
            Job::new(turn, work).spawn();
        }
        Ok(())
    }

    fn poll_complete(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<u64>> {
        coop::awaiting(coop::Awaited::BlockingJob, cx, |cx| {
            let mut turn = ready!(self.offload.poll_turn(cx))?;
            turn.mention_write_failure()?;
            Poll::Ready(turn.seek_failure.take().map_or(Ok(turn.position), Err))
        })
    }
}

fn seek(mut file: &std::fs::File, staging: &mut Staging, to: SeekFrom) {
    let result = staging.rewind(file).and_then(|()| file.seek(to));
    staging.seek_failure = result.map(|position| staging.position = position).err();
}
