//! A `File` on a FIFO, a socket or a terminal, whose reads may wait for ever.

use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::ptr::null_mut;

use futures::FutureExt;
use tokaido::fs::File;
use tokaido::io::{AsyncReadExt, AsyncWriteExt};
use tokaido::runtime::{Builder, Runtime};

use crate::support::fifo;

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

/// Leaves a read with the system. The first one only finds out what kind of file it is.
async fn begin_read(file: &mut File) {
    file.metadata().await.unwrap();
    assert!(file.read_u8().now_or_never().is_none());
}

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
        runtime().block_on(async {
            begin_read(&mut file).await;
            file.write_all(b"name?").await.unwrap();
            file.flush().await.unwrap();
            file.metadata().await.unwrap();
        });
        let mut prompt = [0; 5];
        far.read_exact(&mut prompt).unwrap();
        assert_eq!(&prompt, b"name?");

        let mut file = file.try_into_std().expect_err("the read is still pending");
        far.write_all(b"a\n").unwrap();
        runtime().block_on(async {
            assert_eq!(file.read_u16().await.unwrap().to_be_bytes(), *b"a\n");
            file.into_std().await;
        });
    }
}

#[test]
fn a_fifo_delivers_its_own_write_to_a_pending_read() {
    let path = fifo();
    runtime().block_on(async {
        let (mut reader, mut writer) = tokaido::io::split(path.open());
        let (byte, written) = tokaido::join!(biased; reader.read_u8(), writer.write_u8(7));
        assert_eq!((byte.unwrap(), written.unwrap()), (7, ()));
    });
}

#[test]
fn a_read_comes_after_the_write_that_was_accepted_before_it() {
    runtime().block_on(async {
        let (mut file, mut far) = socket();
        let mut request = vec![0; 2 << 20];
        far.write_all(&[7]).unwrap();
        file.write_all(&request).await.unwrap();
        let patience = std::time::Duration::from_millis(50);
        let early = tokaido::time::timeout(patience, file.read_u8()).await;
        far.read_exact(&mut request).unwrap();
        assert!(early.is_err());
        assert_eq!(file.read_u8().await.unwrap(), 7);
    });
}

#[test]
fn many_pending_reads_wait_for_nothing_but_their_own_bytes() {
    runtime().block_on(async {
        let mut pairs: Vec<_> = (0..20).map(|_| socket()).collect();
        for (file, _) in &mut pairs {
            begin_read(file).await;
        }
        tokaido::task::spawn_blocking(|| ()).await.unwrap();
        for (mut file, mut far) in pairs.into_iter().rev() {
            far.write_all(&[1]).unwrap();
            assert_eq!(file.read_u8().await.unwrap(), 1);
        }
    });
}

#[test]
fn a_write_that_waits_behind_a_pending_read_for_a_thread_is_made_at_shutdown() {
    let ((mut file, _far), path) = (socket(), crate::support::Scratch::new());
    crate::support::one_blocking_thread().block_on(async {
        begin_read(&mut file).await;
        path.open().write_all(b"late").await.unwrap();
    });
    assert_eq!(std::fs::read(&path).unwrap(), b"late");
}

#[cfg(feature = "test-util")]
#[test]
fn a_paused_clock_waits_for_a_read_of_a_stream_or_of_stdin() {
    use std::os::fd::AsRawFd;
    use std::time::Duration;

    async fn read_late_byte(mut reader: impl AsyncReadExt + Unpin, mut far: std::fs::File) {
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(50));
            far.write_all(&[7])
        });
        let read = tokaido::time::timeout(Duration::from_secs(60), reader.read_u8()).await;
        assert_eq!(read.unwrap().unwrap(), 7);
    }

    for strict in ["0", "1"] {
        crate::isolate::alone_with(&[("TOKAIDO_STRICT", strict)], || {
            let paused = Builder::new_current_thread().enable_all().start_paused(true).build();
            paused.unwrap().block_on(async {
                let (file, far) = socket();
                read_late_byte(file, far).await;
                let (file, far) = socket();
                // SAFETY: nothing else in this process uses stdin.
                assert_eq!(unsafe { libc::dup2(file.as_raw_fd(), 0) }, 0);
                read_late_byte(tokaido::io::stdin(), far).await;
            });
        });
    }
}
