//! Reading, writing and seeking.

use alloc::sync::Arc;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use super::super::job::{Call, Job, Subject};
use super::super::paths::copy_of;
use super::File;
use crate::engine::coop;
use crate::io::{self, AsyncRead, AsyncSeek, AsyncWrite, IoSlice, ReadBuf, SeekFrom};

impl File {
    /// Is ready once no operation on the file is under way.
    fn poll_idle(&self, cx: &Context<'_>) -> Poll<()> {
        while let Some(job) = Job::latest_on(self.shared.key()) {
            ready!(job.poll(cx.waker()));
        }
        Poll::Ready(())
    }
}

impl AsyncRead for File {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        dst: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.seek = None;
        let wanted = dst.remaining().min(self.max_buf_size);
        coop::budgeted(cx, |cx| {
            loop {
                ready!(self.poll_idle(cx));
                self.shared.mention_write_failure()?;
                if wanted == 0 {
                    return Poll::Ready(Ok(()));
                }
                if let Some(bytes) = self.shared.take_unread(wanted) {
                    dst.put_slice(&bytes?);
                    return Poll::Ready(Ok(()));
                }
                let shared = Arc::clone(&self.shared);
                Job::start(Subject::File(shared.key()), async move { shared.read(wanted).await });
            }
        })
    }
}

impl AsyncWrite for File {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        src: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(src)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.seek = None;
        ready!(self.as_mut().poll_flush(cx))?;
        let bytes = copy_of(bufs, self.max_buf_size)?;
        let (count, shared) = (bytes.len(), Arc::clone(&self.shared));
        let subject = Subject::AcceptedWrite(shared.key());
        if Job::start(subject, async move { shared.write(&bytes).await }).has_ended() {
            self.shared.take_write_failure()?;
        }
        Poll::Ready(Ok(count))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(coop::budgeted(cx, |cx| self.poll_idle(cx)));
        Poll::Ready(self.shared.take_write_failure())
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(cx)
    }
}

impl AsyncSeek for File {
    fn start_seek(mut self: Pin<&mut Self>, pos: SeekFrom) -> io::Result<()> {
        self.shared.mention_write_failure()?;
        let shared = Arc::clone(&self.shared);
        let subject = Subject::File(shared.key());
        let seek = async move { shared.rewound().await?.seek(pos.into()).await };
        self.seek = Some(Call::start(subject, seek));
        Ok(())
    }

    fn poll_complete(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<u64>> {
        ready!(self.poll_idle(cx));
        if let Some(seek) = &mut self.seek {
            let outcome = ready!(Pin::new(seek).poll(cx));
            self.seek = None;
            self.position = outcome?;
        }
        Poll::Ready(self.shared.mention_write_failure().map(|()| self.position))
    }
}
