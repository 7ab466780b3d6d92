//! `duplex`, `SimplexStream` and `split`.

use std::io::{self, ErrorKind};
use std::marker::PhantomPinned;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;

use futures::FutureExt;
use futures::executor::block_on;
use tokaido::io::{
    AsyncRead, AsyncReadExt, AsyncWriteExt, DuplexStream, ReadBuf, SimplexStream, duplex, join,
    sink, split,
};

use crate::erratic::{for_seeds, noise};

#[test]
fn a_small_pipe_echoes_everything_between_threads() {
    for_seeds(async |rng| {
        let sent = noise(rng, 300);
        let (near, far) = duplex(rng.usize(1..40));
        let echo = thread::spawn(|| {
            let (mut reader, mut writer) = split(far);
            block_on(tokaido::io::copy(&mut reader, &mut writer))
        });
        let (mut reader, mut writer) = split(near);
        let mut received = Vec::new();
        let send = async {
            writer.write_all(&sent).await?;
            writer.shutdown().await
        };
        futures::try_join!(send, reader.read_to_end(&mut received)).unwrap();
        assert_eq!(echo.join().unwrap().unwrap(), sent.len() as u64);
        assert_eq!(received, sent);
    });
}

#[test]
fn a_full_pipe_holds_its_writer_back() {
    let mut pipe = SimplexStream::new_unsplit(3);
    assert_eq!(block_on(pipe.write(b"abcde")).unwrap(), 3);
    assert!(pipe.write(b"de").now_or_never().is_none());
    assert_eq!(block_on(pipe.read_u8()).unwrap(), b'a');
    assert_eq!(block_on(pipe.write(b"de")).unwrap(), 1);
}

#[test]
fn a_dropped_end_fails_a_waiting_writer_and_leaves_its_bytes_readable() {
    let (mut near, mut far) = duplex(1);
    block_on(far.write_u8(5)).unwrap();
    let (written, ()) = block_on(futures::future::join(near.write_all(b"ab"), async { drop(far) }));
    assert_eq!(written.unwrap_err().kind(), ErrorKind::BrokenPipe);
    let mut rest = Vec::new();
    block_on(near.read_to_end(&mut rest)).unwrap();
    assert_eq!(rest, [5]);
}

#[test]
fn a_waker_may_use_the_pipe_that_wakes_it() {
    struct ReadsAtOnce(Mutex<(DuplexStream, Option<u8>)>);

    impl Wake for ReadsAtOnce {
        fn wake(self: Arc<Self>) {
            let (stream, byte) = &mut *self.0.lock().unwrap();
            *byte = stream.read_u8().now_or_never().map(Result::unwrap);
        }
    }

    let (mut near, far) = duplex(1);
    let reader = Arc::new(ReadsAtOnce(Mutex::new((far, None))));
    let waker = Waker::from(reader.clone());
    let first = Pin::new(&mut reader.0.lock().unwrap().0)
        .poll_read(&mut Context::from_waker(&waker), &mut ReadBuf::new(&mut [0]));
    assert!(first.is_pending());
    block_on(near.write_u8(7)).unwrap();
    assert_eq!(reader.0.lock().unwrap().1, Some(7));
}

#[test]
fn a_split_stream_stays_where_it_was_pinned_until_it_is_dropped() {
    struct Anchored(Arc<Mutex<Vec<usize>>>, PhantomPinned);

    impl Anchored {
        fn note_address(&self) {
            self.0.lock().unwrap().push(std::ptr::from_ref(self).addr());
        }
    }

    impl AsyncRead for Anchored {
        fn poll_read(
            self: Pin<&mut Self>,
            _: &mut Context<'_>,
            _: &mut ReadBuf<'_>,
        ) -> Poll<io::Result<()>> {
            self.note_address();
            Poll::Ready(Ok(()))
        }
    }

    impl Drop for Anchored {
        fn drop(&mut self) {
            self.note_address();
        }
    }

    let addresses = Arc::new(Mutex::new(Vec::new()));
    let (mut reader, writer) = split(join(Anchored(addresses.clone(), PhantomPinned), sink()));
    assert_eq!(block_on(reader.read(&mut [0])).unwrap(), 0);
    drop((reader, writer));
    assert!(matches!(addresses.lock().unwrap()[..], [polled, dropped] if polled == dropped));
}

#[test]
fn unsplit_gives_the_stream_back() {
    let (reader, mut writer) = split(SimplexStream::new_unsplit(4));
    block_on(writer.write_u8(3)).unwrap();
    assert_eq!(block_on(reader.unsplit(writer).read_u8()).unwrap(), 3);
}

#[test]
#[should_panic = "Unrelated `split::Write`"]
fn unsplit_refuses_a_stranger() {
    split(tokaido::io::empty()).0.unsplit(split(tokaido::io::empty()).1);
}
