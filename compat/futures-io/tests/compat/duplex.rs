//! Streams whose calls are futures, used in both directions at once.

use std::io::ErrorKind;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::task::{Context, Wake, Waker};

use embedded_io_async as embedded;
use futures::FutureExt;
use futures::executor::{LocalPool, block_on};
use futures::task::LocalSpawnExt;
use tokaido::io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokaido::portable::{self, FileSystem, MemoryFileSystem};
use tokaido::task::yield_now;
use tokaido_compat::{Compat, EmbeddedError, FromEmbedded, FromPortable, FromTokio};

use crate::noise;

/// A driver's socket, each of whose calls first takes `steps` polls.
struct Socket {
    pipe: DuplexStream,
    steps: usize,
}

fn socket(steps: usize) -> (Socket, DuplexStream) {
    let (pipe, peer) = io::duplex(64);
    (Socket { pipe, steps }, peer)
}

impl Socket {
    async fn pipe(&mut self) -> &mut DuplexStream {
        for _ in 0..self.steps {
            yield_now().await;
        }
        &mut self.pipe
    }

    fn close(&mut self) {
        self.pipe.shutdown().now_or_never().unwrap().unwrap();
    }
}

impl embedded::ErrorType for Socket {
    type Error = EmbeddedError;
}

impl embedded::Read for Socket {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize, EmbeddedError> {
        let _not_send = Rc::new(());
        Ok(self.pipe().await.read(buf).await?)
    }
}

impl embedded::Write for Socket {
    async fn write(&mut self, buf: &[u8]) -> Result<usize, EmbeddedError> {
        Ok(self.pipe().await.write(buf).await?)
    }

    async fn flush(&mut self) -> Result<(), EmbeddedError> {
        Ok(self.pipe().await.flush().await?)
    }
}

impl portable::Read for Socket {
    async fn read(&mut self, buf: &mut [u8]) -> portable::Result<usize> {
        Ok(self.pipe().await.read(buf).await?)
    }
}

impl portable::Write for Socket {
    async fn write(&mut self, buf: &[u8]) -> portable::Result<usize> {
        Ok(self.pipe().await.write(buf).await?)
    }

    async fn flush(&mut self) -> portable::Result<()> {
        Ok(self.pipe().await.flush().await?)
    }
}

/// Sends `length` bytes to a peer that echoes them, while another task is already reading.
fn echo(stream: impl AsyncRead + AsyncWrite + 'static, peer: DuplexStream, length: usize) {
    let (mut reader, mut writer) = io::split(stream);
    let mut pool = LocalPool::new();
    let tasks = pool.spawner();
    let received = tasks.spawn_local_with_handle(async move {
        let mut received = Vec::new();
        reader.read_to_end(&mut received).await.map(|_| received)
    });
    pool.run_until_stalled();
    let echo = async move {
        let (mut from, mut to) = io::split(peer);
        io::copy(&mut from, &mut to).await.unwrap();
    };
    let send = async move {
        for chunk in noise(length).chunks(1000) {
            writer.write_all(chunk).await.unwrap();
        }
        writer.shutdown().await.unwrap();
    };
    tasks.spawn_local(echo).unwrap();
    tasks.spawn_local(send).unwrap();
    pool.run_until_stalled();
    assert!(received.unwrap().now_or_never().expect("it hangs").unwrap() == noise(length));
}

#[test]
fn a_write_that_may_interrupt_goes_out_while_a_read_waits() {
    for steps in 0..4 {
        let (ours, peer) = socket(steps);
        echo(FromEmbedded::new(ours).interrupt_reads().on_shutdown(Socket::close), peer, 50);
        let (ours, peer) = socket(steps);
        echo(FromPortable::new(ours).interrupt_reads().on_shutdown(Socket::close), peer, 50);
    }
}

#[test]
fn a_duplex_stream_reads_while_its_peer_takes_no_more() {
    for steps in 0..4 {
        let (ours, peer) = socket(steps);
        echo(FromEmbedded::new(ours).duplex().on_shutdown(Socket::close), peer, 30_000);
        let (ours, peer) = socket(steps);
        echo(FromPortable::new(ours).duplex().on_shutdown(Socket::close), peer, 30_000);
    }
}

#[test]
fn a_polled_stream_loses_nothing_by_a_trip_through_the_portable_traits() {
    let (ours, peer) = io::duplex(64);
    echo(FromPortable::new(FromTokio::new(ours)), peer, 30_000);
    let (ours, peer) = io::duplex(64);
    echo(Compat::new(FromPortable::new(Compat::new(Compat::new(ours)))), peer, 30_000);
}

#[test]
fn a_task_that_waits_in_both_directions_does_not_spin() {
    struct Count(AtomicUsize);

    impl Wake for Count {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, SeqCst);
        }
    }

    for declared in [false, true] {
        let (ours, _peer) = socket(2);
        let stream = FromEmbedded::new(ours);
        let (mut reader, mut writer) = io::split(if declared { stream.duplex() } else { stream });
        let mut both = Box::pin(async {
            tokaido::join!(reader.read_u8(), async {
                writer.write_all(&[0; 100]).await?;
                writer.flush().await
            })
        });
        let wakes = Arc::new(Count(AtomicUsize::new(1)));
        let waker = Waker::from(wakes.clone());
        let polls = (0..100).take_while(|_| {
            let woken = wakes.0.swap(0, SeqCst) > 0;
            woken && both.as_mut().poll(&mut Context::from_waker(&waker)).is_pending()
        });
        assert!((2..100).contains(&polls.count()));
    }
}

#[test]
fn an_end_that_cannot_be_sent_is_an_error_after_the_bytes_have_gone_out() {
    async fn check(mut stream: impl AsyncWrite + Unpin, mut peer: DuplexStream, hint: &str) {
        stream.write_u8(7).await.unwrap();
        let error = stream.shutdown().await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains(hint), "{error}");
        assert_eq!(peer.read_u8().now_or_never().unwrap().unwrap(), 7);
    }
    let (ours, peer) = socket(1);
    block_on(check(FromEmbedded::new(ours), peer, "on_shutdown"));
    let (ours, peer) = socket(1);
    block_on(check(FromPortable::new(ours), peer, "close_write"));
    let (ours, peer) = socket(1);
    block_on(check(Compat::new(FromPortable::new(ours)), peer, "close_write"));
}

#[test]
fn closing_through_futures_io_ends_a_stream_that_can_be_ended() {
    let (ours, peer) = socket(1);
    echo(
        Compat::new(FromPortable::new(ours).interrupt_reads().on_shutdown(Socket::close)),
        peer,
        50,
    );
}

#[test]
fn a_file_needs_no_end() {
    let file = block_on(MemoryFileSystem::new().create("file")).unwrap();
    block_on(FromPortable::new(file).shutdown()).unwrap();
}

#[test]
fn a_failed_write_reaches_the_writer_even_if_a_read_met_it_first() {
    block_on(async {
        let (ours, peer) = socket(1);
        let mut stream = FromEmbedded::new(ours);
        stream.write_u8(7).await.unwrap();
        drop(peer);
        assert_eq!(stream.read_u8().await.unwrap_err().kind(), ErrorKind::BrokenPipe);
        assert_eq!(stream.flush().await.unwrap_err().kind(), ErrorKind::BrokenPipe);
    });
}
