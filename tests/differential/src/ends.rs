//! Each kind of stream that a copy can read or write.

use std::io;
use std::pin::Pin;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll};

use fastrand::Rng;
use tokio::fs::File;
use tokio::io::{AsyncRead, AsyncWrite, BufReader, BufWriter, ReadBuf};
use tokio::net::unix::pipe;
use tokio::net::{TcpSocket, TcpStream, UnixStream};
use tokio::process::Command;

use crate::{length, pick};

pub type Reader = Box<dyn AsyncRead + Unpin + Send>;
pub type Writer = Box<dyn AsyncWrite + Unpin + Send>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Tcp,
    /// With small buffers, so that a writer often has to wait.
    NarrowTcp,
    TcpHalves,
    /// Hidden in an adapter.
    SplitTcp,
    BufferedTcp,
    Unix,
    Pipe,
    Child,
    Memory,
    /// Another crate's stream.
    Foreign,
    File,
    AppendingFile,
}

impl Kind {
    pub fn any(rng: &mut Rng) -> Self {
        use Kind::*;

        let common = [Tcp, Tcp, NarrowTcp, TcpHalves, Foreign, Foreign, File];
        let others = [SplitTcp, BufferedTcp, Unix, Unix, Pipe, Child, Memory, AppendingFile];
        pick(rng, &[&common[..], &others].concat())
    }

    /// Whether a reader finds the end at once, and does not wait for the writer.
    pub fn is_file(self) -> bool {
        matches!(self, Self::File | Self::AppendingFile)
    }
}

/// What is written to `writer` can be read from `reader`.
pub struct Link {
    pub writer: Writer,
    pub reader: Reader,
    /// The longest write that a foreign writer has been given.
    pub longest_write: Arc<AtomicUsize>,
}

pub async fn tcp(buffer_size: Option<u32>) -> (TcpStream, TcpStream) {
    let (near, listening) = (TcpSocket::new_v4().unwrap(), TcpSocket::new_v4().unwrap());
    if let Some(size) = buffer_size {
        near.set_send_buffer_size(size).unwrap();
        // Below two of the loopback's packets, TCP would wait for its timers.
        listening.set_recv_buffer_size(size.max(100_000)).unwrap();
    }
    listening.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let listener = listening.listen(1).unwrap();
    let near = near.connect(listener.local_addr().unwrap()).await.unwrap();
    near.set_nodelay(true).unwrap();
    (near, listener.accept().await.unwrap().0)
}

pub async fn link(kind: Kind, rng: &mut Rng) -> Link {
    fn boxed(
        (writer, reader): (
            impl AsyncWrite + Unpin + Send + 'static,
            impl AsyncRead + Unpin + Send + 'static,
        ),
    ) -> (Writer, Reader) {
        (Box::new(writer), Box::new(reader))
    }

    let longest_write = Arc::default();
    let (writer, reader) = match kind {
        Kind::Tcp => boxed(tcp(None).await),
        Kind::NarrowTcp => boxed(tcp(Some(rng.u32(70_000..150_000))).await),
        Kind::TcpHalves => {
            let (near, far) = tcp(None).await;
            boxed((near.into_split().1, far.into_split().0))
        }
        Kind::SplitTcp => {
            let (near, far) = tcp(None).await;
            boxed((tokio::io::split(near).1, tokio::io::split(far).0))
        }
        Kind::BufferedTcp => {
            let (near, far) = tcp(None).await;
            boxed((BufWriter::new(near), BufReader::new(far)))
        }
        Kind::Unix => boxed(UnixStream::pair().unwrap()),
        Kind::Pipe => boxed(pipe::pipe().unwrap()),
        Kind::Child => {
            let cat = Command::new("cat").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
            let mut cat = cat.unwrap();
            let pipes = (cat.stdin.take().unwrap(), cat.stdout.take().unwrap());
            tokio::spawn(async move { cat.wait().await });
            boxed(pipes)
        }
        Kind::Memory => boxed(tokio::io::duplex(1000 + length(rng, 20))),
        Kind::Foreign => {
            let (near, far) = tokio::io::duplex(1000 + length(rng, 20));
            let is_erratic = rng.bool();
            let mut foreign = |inner| Foreign {
                inner,
                erratic: is_erratic.then(|| rng.fork()),
                longest_write: Arc::clone(&longest_write),
            };
            boxed((foreign(near), foreign(far)))
        }
        Kind::File | Kind::AppendingFile => {
            let (name, mut options) = (format!("file-{}", rng.u64(..)), File::options());
            options.write(true).create(true).append(kind == Kind::AppendingFile);
            boxed((options.open(&name).await.unwrap(), File::open(&name).await.unwrap()))
        }
    };
    Link { writer, reader, longest_write }
}

/// A pipe in memory that records its writes. An erratic one also yields, and takes only a part.
struct Foreign {
    inner: tokio::io::DuplexStream,
    erratic: Option<Rng>,
    longest_write: Arc<AtomicUsize>,
}

impl Foreign {
    fn poll_hesitate(&mut self, cx: &Context<'_>) -> Poll<()> {
        if self.erratic.as_mut().is_some_and(|rng| rng.u8(..4) == 0) {
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        Poll::Ready(())
    }
}

impl AsyncRead for Foreign {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        std::task::ready!(self.poll_hesitate(cx));
        Pin::new(&mut self.inner).poll_read(cx, buf)
    }
}

impl AsyncWrite for Foreign {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.longest_write.fetch_max(buf.len(), SeqCst);
        std::task::ready!(self.poll_hesitate(cx));
        let most = self.erratic.as_mut().map_or(usize::MAX, |rng| rng.usize(1..20_000));
        Pin::new(&mut self.inner).poll_write(cx, &buf[..buf.len().min(most)])
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_shutdown(cx)
    }
}
