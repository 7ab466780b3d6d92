//! A `File` on a FIFO, a socket or a terminal, whose reads may wait for ever.

use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::ptr::null_mut;

use futures::FutureExt;
use tokaido::fs::File;
use tokaido::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::{fifo, one_blocking_thread};

fn socket() -> (File, std::fs::File) {
    let (near, far) = UnixStream::pair().unwrap();
    (OwnedFd::from(near).into(), OwnedFd::from(far).into())
}

fn terminal() -> (File, std::fs::File) {
    let (mut far, mut near) = (0, 0);
    // SAFETY: the call writes two descriptors, which nothing else owns.
    unsafe {
        assert_eq!(libc::openpty(&mut far, &mut near, null_mut(), null_mut(), null_mut()), 0);
        (File::from_raw_fd(near), std::fs::File::from_raw_fd(far))
    }
}

#[test]
fn a_pending_read_holds_up_neither_writes_nor_the_runtimes_drop() {
    for (mut file, mut far) in [socket(), terminal()] {
        one_blocking_thread().block_on(async {
            assert!(file.read_u8().now_or_never().is_none());
            file.write_all(b"name?").await.unwrap();
            file.flush().await.unwrap();
            file.metadata().await.unwrap();
        });
        let mut prompt = [0; 5];
        far.read_exact(&mut prompt).unwrap();
        assert_eq!(&prompt, b"name?");

        let mut file = file.try_into_std().expect_err("the read is still pending");
        far.write_all(b"a\n").unwrap();
        one_blocking_thread().block_on(async {
            assert_eq!(file.read_u16().await.unwrap().to_be_bytes(), *b"a\n");
            file.into_std().await;
        });
    }
}

#[test]
fn a_fifo_delivers_its_own_write_to_a_pending_read() {
    let path = fifo();
    one_blocking_thread().block_on(async {
        let (mut reader, mut writer) = tokaido::io::split(path.open());
        let (byte, written) = tokaido::join!(biased; reader.read_u8(), writer.write_u8(7));
        assert_eq!((byte.unwrap(), written.unwrap()), (7, ()));
    });
}

#[test]
fn many_pending_reads_wait_neither_for_each_other_nor_in_the_blocking_pool() {
    one_blocking_thread().block_on(async {
        let mut pairs: Vec<_> = (0..20).map(|_| socket()).collect();
        assert!(pairs.iter_mut().all(|(file, _)| file.read_u8().now_or_never().is_none()));
        tokaido::task::spawn_blocking(|| ()).await.unwrap();
        for (mut file, mut far) in pairs.into_iter().rev() {
            far.write_all(&[1]).unwrap();
            assert_eq!(file.read_u8().await.unwrap(), 1);
        }
    });
}
