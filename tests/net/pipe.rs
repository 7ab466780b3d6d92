use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use tokaido::io::{AsyncReadExt, AsyncWriteExt};
use tokaido::net::unix::pipe::{OpenOptions, Receiver, Sender, pipe};

use crate::descriptors::is_nonblocking;
use crate::support::{assert_carries_bulk, guarded, kind, poll_once, retry};

fn fifo() -> io::Result<(TempDir, PathBuf)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("fifo");
    assert!(Command::new("mkfifo").arg(&path).status()?.success());
    Ok((folder, path))
}

#[tokaido::test]
async fn a_pipe_carries_bulk() -> io::Result<()> {
    let (sender, receiver) = pipe()?;
    assert_carries_bulk(sender, receiver).await
}

#[tokaido::test]
async fn try_read_buf_appends() -> io::Result<()> {
    let (sender, receiver) = pipe()?;
    retry!(sender.writable(), sender.try_write(b"bc"))?;
    let mut all = b"a".to_vec();
    assert_eq!(retry!(receiver.readable(), receiver.try_read_buf(&mut all))?, 2);
    assert_eq!(all, b"abc");
    Ok(())
}

#[tokaido::test]
async fn try_io_runs_its_closure_only_on_a_ready_end() -> io::Result<()> {
    let (sender, receiver) = pipe()?;
    assert_eq!(kind(receiver.try_io(|| Ok(()))), ErrorKind::WouldBlock);
    assert_eq!(sender.try_io(|| Ok(1))?, 1);
    sender.try_write(b"x")?;
    assert_eq!(retry!(receiver.readable(), receiver.try_io(|| Ok(2)))?, 2);
    Ok(())
}

#[tokaido::test]
async fn shutting_the_sender_down_closes_it() -> io::Result<()> {
    let (mut sender, mut receiver) = pipe()?;
    assert!(poll_once(receiver.read_u8()).await.is_pending());
    sender.write_all(b"last").await?;
    sender.shutdown().await?;

    assert_eq!(guarded(receiver.read(&mut [0; 64])).await?, 4);
    assert_eq!(guarded(receiver.read(&mut [0; 64])).await?, 0);
    assert_eq!(kind(sender.write_u8(0).await), ErrorKind::BrokenPipe);
    assert_eq!(kind(sender.writable().await), ErrorKind::BrokenPipe);
    assert_eq!(kind(sender.into_blocking_fd()), ErrorKind::BrokenPipe);
    Ok(())
}

#[tokaido::test]
async fn a_waiting_sender_learns_that_the_receiver_has_gone() -> io::Result<()> {
    let (mut sender, receiver) = pipe()?;
    let data = vec![0; 8 << 20];
    let mut write = Box::pin(sender.write_all(&data));
    assert!(futures::poll!(&mut write).is_pending());
    drop(receiver);
    assert_eq!(kind(guarded(write).await), ErrorKind::BrokenPipe);
    Ok(())
}

#[cfg(target_os = "linux")]
#[tokaido::test]
async fn a_short_read_does_not_hide_the_next_packet() -> io::Result<()> {
    let (mut sender, mut receiver) = pipe()?;
    crate::descriptors::set_status_flags(&sender, libc::O_NONBLOCK | libc::O_DIRECT);
    assert!(poll_once(receiver.read_u8()).await.is_pending());
    sender.write_all(b"one").await?;
    sender.write_all(b"three").await?;
    assert_eq!(guarded(receiver.read(&mut [0; 64])).await?, 3);
    assert_eq!(guarded(receiver.read(&mut [0; 64])).await?, 5);
    Ok(())
}

#[tokaido::test]
async fn a_fifo_waits_for_its_first_writer_and_serves_the_next() -> io::Result<()> {
    let (_folder, path) = fifo()?;
    let error = OpenOptions::new().open_sender(&path).unwrap_err();
    assert_eq!(error.raw_os_error(), Some(libc::ENXIO));
    let mut receiver = OpenOptions::new().open_receiver(&path)?;

    for byte in 1..3 {
        let mut read = Box::pin(receiver.read_u8());
        if byte == 1 {
            assert!(futures::poll!(&mut read).is_pending());
        }
        let mut sender = OpenOptions::new().open_sender(&path)?;
        assert!(futures::poll!(&mut read).is_pending());
        guarded(sender.write_u8(byte)).await?;
        assert_eq!(guarded(read).await?, byte);
        drop(sender);
        assert_eq!(guarded(receiver.read(&mut [0])).await?, 0);
    }
    Ok(())
}

#[tokaido::test]
async fn other_files_and_the_wrong_end_are_refused() -> io::Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    assert_eq!(kind(OpenOptions::new().open_receiver(&file)), ErrorKind::InvalidInput);
    assert_eq!(Receiver::from_file(File::open(&file)?).unwrap_err().to_string(), "not a pipe");

    let (_folder, path) = fifo()?;
    let reading = OpenOptions::new().open_receiver(&path)?.into_nonblocking_fd()?;
    let error = Sender::from_owned_fd(reading).unwrap_err();
    assert_eq!(error.to_string(), "not in O_WRONLY or O_RDWR access mode");
    Ok(())
}

#[tokaido::test]
async fn conversions_switch_the_blocking_mode() -> io::Result<()> {
    let (_sender, receiver) = pipe()?;
    let blocking = receiver.into_blocking_fd()?;
    assert!(!is_nonblocking(&blocking));
    assert!(is_nonblocking(&Receiver::from_owned_fd(blocking)?.into_nonblocking_fd()?));
    Ok(())
}
