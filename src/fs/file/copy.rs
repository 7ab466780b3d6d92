//! What lets `io::copy` write to a file without a buffer.

use std::fs::File as StdFile;
use std::io::{self, Read};
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use super::{File, Loan};
use crate::io::offload::{Job, Staging};
use crate::sys::splice::Spliced;

impl File {
    pub(crate) fn is_regular(&self) -> bool {
        self.descriptor.destination().is_some()
    }

    /// How many bytes the next write would take, once the last one has been made. That may be never
    /// unless the file is a regular one, so any other is not waited for, and promises no room.
    pub(crate) fn poll_room(&mut self, cx: &Context<'_>) -> Poll<io::Result<usize>> {
        if !self.is_regular() {
            return Poll::Ready(Ok(0));
        }
        self.offload.poll_writers_turn(cx).map_ok(|_| self.max_buf_size)
    }

    /// Once the file could accept a write, lets `take` get up to so many bytes from elsewhere. That
    /// returns their count and a function to write them, which becomes an accepted write.
    pub(crate) fn poll_write_from<W: FnOnce(&StdFile) -> io::Result<()> + Send + 'static>(
        &mut self,
        cx: &Context<'_>,
        take: impl FnOnce(usize) -> io::Result<Result<(usize, W), Spliced>>,
    ) -> Poll<io::Result<Spliced>> {
        let Some(destination) = self.descriptor.destination() else {
            return Poll::Ready(Ok(Spliced::Refused));
        };
        let turn = ready!(self.offload.poll_writers_turn(cx))?;
        let (count, write) = match take(self.max_buf_size)? {
            Ok(taken) => taken,
            Err(declined) => return Poll::Ready(Ok(declined)),
        };
        let descriptor = Arc::clone(&self.descriptor);
        self.offload.accept_write(turn, Some(destination), move |staging| {
            staging.prepare_write(&descriptor.std)?;
            write(&descriptor.std)
        })?;
        Poll::Ready(Ok(Spliced::Moved(count)))
    }
}

/// A copy from one regular file to another, in steps on the blocking pool.
///
/// A step has the turns of both files. If the copy is cancelled, the step runs to its end, and later
/// operations on either file wait for it.
#[derive(Default)]
pub(crate) struct FileCopy {
    is_running: bool,
    /// The last step has come to the end of the source.
    was_short: bool,
}

impl FileCopy {
    pub(crate) fn poll(
        &mut self,
        cx: &Context<'_>,
        from: &mut File,
        to: &mut File,
    ) -> Poll<io::Result<Spliced>> {
        if !from.is_regular() || !to.is_regular() {
            return Poll::Ready(Ok(Spliced::Refused));
        }
        if std::mem::take(&mut self.was_short) {
            return Poll::Ready(Ok(Spliced::NotNow(0)));
        }
        let step = from.max_buf_size.min(to.max_buf_size);
        loop {
            let to_turn = ready!(to.offload.poll_writers_turn(cx))?;
            if std::mem::take(&mut self.is_running) {
                self.was_short = to_turn.copied < step;
                return Poll::Ready(Ok(Spliced::Moved(to_turn.copied)));
            }
            let mut turn = ready!(from.offload.poll_turn(cx))?;
            turn.mention_write_failure()?;
            let source = Loan { descriptor: Arc::clone(&from.descriptor), turn };
            let sink = Arc::clone(&to.descriptor);
            let work = move |staging: &mut Staging| {
                sink.settle();
                let copied = source.run(|file, source_staging| {
                    source_staging.rewind(file)?;
                    staging.prepare_write(&sink.std)?;
                    // std has the kernel do this where it can.
                    io::copy(&mut file.take(step as u64), &mut &sink.std)
                });
                let result = copied.map(|count| staging.copied = count as usize);
                staging.record_write(result);
            };
            Job::new(to_turn, work).spawn();
            self.is_running = true;
        }
    }
}
