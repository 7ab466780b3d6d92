//! How a copy's buffer grows for a burst, and shrinks after it.

use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use futures::executor::block_on;
use futures::poll;
use tokaido::io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, duplex, join};

use crate::allocated::allocated_from_now;

/// Records the length of each write.
#[derive(Default)]
struct Lengths(Vec<usize>);

impl AsyncWrite for Lengths {
    fn poll_write(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.0.push(buf.len());
        Poll::Ready(Ok(buf.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

fn mebibyte() -> impl AsyncRead + Unpin {
    io::repeat(1).take(1 << 20)
}

#[test]
fn the_buffer_grows_while_reads_fill_it_unless_its_size_was_chosen() {
    let mut writes = Lengths::default();
    assert_eq!(block_on(io::copy(&mut mebibyte(), &mut writes)).unwrap(), 1 << 20);
    assert_eq!((writes.0[0], writes.0.iter().max()), (8192, Some(&65_536)));
    assert!(writes.0.len() <= 24, "{:?}", writes.0);

    let (mut a, mut b) = (join(mebibyte(), io::sink()), join(io::empty(), Lengths::default()));
    block_on(io::copy_bidirectional_with_sizes(&mut a, &mut b, 8192, 8192)).unwrap();
    assert_eq!(b.writer().0, [8192; 128]);
}

#[test]
fn an_idle_copy_keeps_only_its_small_buffer() {
    block_on(async {
        let ((mut client, mut reader), mut writer) = (duplex(1 << 20), io::sink());
        client.write_all(&vec![0; 1 << 20]).await.unwrap();
        let allocated = allocated_from_now();
        let mut copy = pin!(io::copy(&mut reader, &mut writer));
        assert!(poll!(copy.as_mut()).is_pending());
        assert!(allocated() < 9000, "{} bytes", allocated());
        drop(client);
        assert_eq!(copy.await.unwrap(), 1 << 20);
    });
}

#[tokaido::test]
async fn a_larger_buffer_moves_no_more_in_one_poll() {
    let (mut reader, mut writes) = (io::repeat(1), Lengths::default());
    assert!(poll!(pin!(io::copy(&mut reader, &mut writes))).is_pending());
    // Only the reader spends budget here: 128 units, which were 128 reads of 8 KiB.
    assert!(writes.0.iter().sum::<usize>() <= 128 * 8192);
}

#[tokaido::test]
async fn the_buffer_grows_for_a_file_whose_reads_take_a_trip() {
    let mut file = tokaido::fs::File::from_std(tempfile::tempfile().unwrap());
    file.set_len(1 << 20).await.unwrap();
    // A file that has been cloned reads nothing inline.
    let (_clone, mut writes) = (file.try_clone().await.unwrap(), Lengths::default());
    assert_eq!(io::copy(&mut file, &mut writes).await.unwrap(), 1 << 20);
    assert!(writes.0.len() <= 24, "{:?}", writes.0);
}

/// Discards all that its peer has sent before each write, and the peer never pauses.
struct Draining(io::Repeat, Lengths);

impl AsyncWrite for Draining {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        let mut read = || Pin::new(&mut self.0).poll_read(cx, &mut io::ReadBuf::new(&mut [0]));
        assert!((0..10_000).any(|_| read().is_pending()), "the budget never runs out");
        Pin::new(&mut self.1).poll_write(cx, buf)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

#[tokaido::test]
async fn the_budget_ends_a_loop_inside_the_write_of_a_large_piece() {
    let mut writer = Draining(io::repeat(0), Lengths::default());
    assert_eq!(io::copy(&mut mebibyte(), &mut writer).await.unwrap(), 1 << 20);
    assert_eq!(writer.1.0.iter().max(), Some(&65_536));
}
