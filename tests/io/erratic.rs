//! A stream that does everything the traits allow: short transfers, waits and interruptions.

use std::io::{self, Cursor, IoSlice, Read, Seek, SeekFrom, Write};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use fastrand::Rng;
use tokaido::io::{AsyncRead, AsyncSeek, AsyncWrite, ReadBuf};

/// Runs `case` with many seeds, and names the one that fails.
pub fn for_seeds(case: impl AsyncFn(&mut Rng)) {
    struct Reporter(u64);

    impl Drop for Reporter {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("failed with seed {}", self.0);
            }
        }
    }

    for seed in 0..300 {
        let _reporter = Reporter(seed);
        futures::executor::block_on(case(&mut Rng::with_seed(seed)));
    }
}

/// Fewer than `limit` random bytes.
pub fn noise(rng: &mut Rng, limit: usize) -> Vec<u8> {
    let mut bytes = vec![0; rng.usize(..limit)];
    rng.fill(&mut bytes);
    bytes
}

pub struct Erratic {
    pub content: Cursor<Vec<u8>>,
    /// The length of `content` at the last flush.
    pub flushed: usize,
    rng: Rng,
    vectored: bool,
    seek: Option<SeekFrom>,
}

impl Erratic {
    pub fn new(rng: &mut Rng, content: &[u8]) -> Self {
        let content = Cursor::new(content.to_vec());
        Self { content, flushed: 0, rng: rng.fork(), vectored: rng.bool(), seek: None }
    }

    fn hesitate(&mut self, cx: &Context<'_>) -> Poll<()> {
        if self.rng.u8(..3) > 0 {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    }

    /// How many of `wanted` bytes move in this call.
    fn portion(&mut self, cx: &Context<'_>, wanted: usize) -> Poll<io::Result<usize>> {
        ready!(self.hesitate(cx));
        Poll::Ready(match self.rng.u8(..8) {
            0 => Err(io::ErrorKind::Interrupted.into()),
            1 => Ok(wanted),
            _ => Ok(wanted.min(self.rng.usize(1..40))),
        })
    }
}

impl AsyncRead for Erratic {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let most = ready!(self.portion(cx, out.remaining()))?;
        let count = Read::read(&mut self.content, out.initialize_unfilled_to(most))?;
        out.advance(count);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Erratic {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        data: &[u8],
    ) -> Poll<io::Result<usize>> {
        let most = ready!(self.portion(cx, data.len()))?;
        Poll::Ready(if most == 0 { Ok(0) } else { Write::write(&mut self.content, &data[..most]) })
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let joined: Vec<u8> = slices.iter().flat_map(|slice| slice.to_vec()).collect();
        self.poll_write(cx, &joined)
    }

    fn is_write_vectored(&self) -> bool {
        self.vectored
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.hesitate(cx));
        self.flushed = self.content.get_ref().len();
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(cx)
    }
}

impl AsyncSeek for Erratic {
    fn start_seek(mut self: Pin<&mut Self>, position: SeekFrom) -> io::Result<()> {
        assert_eq!(self.seek.replace(position), None, "a seek was already under way");
        Ok(())
    }

    fn poll_complete(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<u64>> {
        ready!(self.hesitate(cx));
        let position = self.seek.take().unwrap_or(SeekFrom::Current(0));
        Poll::Ready(Seek::seek(&mut self.content, position))
    }
}

/// A reader that fails at once.
pub struct Broken;

impl AsyncRead for Broken {
    fn poll_read(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        _: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Poll::Ready(Err(io::ErrorKind::ConnectionReset.into()))
    }
}
