//! Between `futures_io` and `tokaido::portable`.

use std::io::{ErrorKind, SeekFrom};

use futures::channel::oneshot;
use futures::executor::{LocalPool, block_on};
use futures::task::SpawnExt;
use futures::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt, FutureExt};
use tokaido::portable::{self, FileSystem, MemoryFile, MemoryFileSystem, OpenOptions};
use tokaido::runtime::Builder;
use tokaido::task::yield_now;
use tokaido_compat::{Compat, FromPortable};

use crate::noise;

/// A file that waits once in every call, and moves at most 1,000 bytes.
struct Slow(MemoryFile);

impl portable::Read for Slow {
    async fn read(&mut self, buf: &mut [u8]) -> portable::Result<usize> {
        yield_now().await;
        let most = buf.len().min(1000);
        self.0.read(&mut buf[..most]).await
    }
}

impl portable::Write for Slow {
    async fn write(&mut self, buf: &[u8]) -> portable::Result<usize> {
        yield_now().await;
        self.0.write(&buf[..buf.len().min(1000)]).await
    }

    async fn flush(&mut self) -> portable::Result<()> {
        yield_now().await;
        Ok(())
    }
}

impl portable::Seek for Slow {
    async fn seek(&mut self, position: portable::SeekFrom) -> portable::Result<u64> {
        yield_now().await;
        self.0.seek(position).await
    }
}

async fn slow_file(content: &[u8], writable: bool) -> (MemoryFileSystem, FromPortable<Slow>) {
    let files = MemoryFileSystem::new();
    files.write("file", content).await.unwrap();
    let file = files.open("file", OpenOptions::new().read(true).write(writable)).await.unwrap();
    (files, FromPortable::new(Slow(file)))
}

#[test]
fn futures_copy_moves_a_portable_file_intact_in_both_directions() {
    block_on(async {
        let original = noise(200_003);
        let (files, mut file) = slow_file(b"", true).await;
        futures::io::copy(&original[..], &mut file).await.unwrap();
        assert!(files.read("file").await.unwrap() == original);

        assert_eq!(file.seek(SeekFrom::Start(0)).await.unwrap(), 0);
        let mut copy = Vec::new();
        futures::io::copy(file, &mut copy).await.unwrap();
        assert!(copy == original);
    });
}

#[test]
fn a_cancelled_read_loses_nothing_and_misplaces_no_write() {
    block_on(async {
        let (files, mut file) = slow_file(b"0123456789", true).await;
        assert!(file.read(&mut [0; 8]).now_or_never().is_none());
        let mut start = [0; 2];
        file.read_exact(&mut start).await.unwrap();
        assert_eq!(&start, b"01");

        assert_eq!(file.write(b"x").await.unwrap_err().kind(), ErrorKind::InvalidInput);
        assert_eq!(file.seek(SeekFrom::Current(1)).await.unwrap(), 3);
        file.write_all(b"x").await.unwrap();
        file.into_inner().await.unwrap();
        assert_eq!(files.read("file").await.unwrap(), b"012x456789");
    });
}

#[test]
fn a_write_that_fails_late_is_reported_by_the_flush() {
    block_on(async {
        let (_, mut file) = slow_file(b"", false).await;
        file.write_all(b"x").await.unwrap();
        assert_eq!(file.flush().await.unwrap_err().kind(), ErrorKind::PermissionDenied);
    });
}

#[test]
fn closing_a_writer_without_close_write_flushes_it_once_and_fails() {
    /// Counts its flushes, which fail with this kind of error if there is one.
    struct Counted(usize, Option<portable::ErrorKind>);

    impl portable::Write for Counted {
        async fn write(&mut self, buf: &[u8]) -> portable::Result<usize> {
            Ok(buf.len())
        }

        async fn flush(&mut self) -> portable::Result<()> {
            yield_now().await;
            self.0 += 1;
            self.1.map_or(Ok(()), |kind| Err(kind.into()))
        }
    }

    block_on(async {
        let mut writer = FromPortable::new(Counted(0, None));
        assert_eq!(writer.close().await.unwrap_err().kind(), ErrorKind::Unsupported);
        assert_eq!(writer.into_inner().await.unwrap().0, 1);

        let mut writer = FromPortable::new(Counted(0, Some(portable::ErrorKind::NotFound)));
        assert_eq!(writer.close().await.unwrap_err().kind(), ErrorKind::NotFound);
    });
}

#[test]
fn a_file_without_close_write_can_be_closed_once_the_adapter_is_told_how() {
    block_on(async {
        let (files, file) = slow_file(b"", true).await;
        let mut file = file.on_shutdown(|_| {});
        file.write_all(b"closed").await.unwrap();
        file.close().await.unwrap();
        assert_eq!(files.read("file").await.unwrap(), b"closed");
    });
}

#[test]
fn a_write_does_not_land_behind_a_cancelled_read_of_a_file() {
    block_on(async {
        let (files, mut file) = slow_file(b"0123", true).await;
        file.seek(SeekFrom::Start(1)).await.unwrap();
        assert!(file.read(&mut [0; 2]).now_or_never().is_none());
        assert_eq!(file.write(b"x").await.unwrap_err().kind(), ErrorKind::InvalidInput);
        assert_eq!(file.stream_position().await.unwrap(), 1);
        assert_eq!(files.read("file").await.unwrap(), b"0123");
    });
}

#[test]
fn a_cancelled_read_does_not_move_a_file_of_the_host() {
    let path = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&path, b"0123").unwrap();
    let runtime = Builder::new_current_thread().max_blocking_threads(1).build().unwrap();
    runtime.block_on(async {
        let file = tokaido::fs::File::from_std(path.reopen().unwrap());
        // A file that has been cloned reads on the blocking thread, which is kept busy.
        let _clone = file.try_clone().await.unwrap();
        let (gate, opened) = std::sync::mpsc::channel::<()>();
        tokaido::task::spawn_blocking(move || opened.recv());
        let mut file = FromPortable::new(portable::HostFile::from(file));
        assert!(file.read(&mut [0; 2]).now_or_never().is_none());
        drop(gate);
        file.write_all(b"x").await.unwrap();
        file.flush().await.unwrap();
    });
    assert_eq!(std::fs::read(&path).unwrap(), b"x123");
}

#[test]
fn two_tasks_that_wait_for_one_call_are_both_woken() {
    /// Has nothing to read, and flushes once it is told to.
    struct Gated(oneshot::Receiver<()>);

    impl portable::Read for Gated {
        async fn read(&mut self, _: &mut [u8]) -> portable::Result<usize> {
            Ok(0)
        }
    }

    impl portable::Write for Gated {
        async fn write(&mut self, buf: &[u8]) -> portable::Result<usize> {
            Ok(buf.len())
        }

        async fn flush(&mut self) -> portable::Result<()> {
            let _ = (&mut self.0).await;
            Ok(())
        }
    }

    let (gate, opened) = oneshot::channel();
    let (mut reader, mut writer) = FromPortable::new(Gated(opened)).split();
    let mut pool = LocalPool::new();
    let flushed = pool.spawner().spawn_with_handle(async move { writer.flush().await }).unwrap();
    pool.run_until_stalled();
    let read = pool.spawner().spawn_with_handle(async move { reader.read(&mut [0]).await });
    pool.run_until_stalled();

    drop(gate);
    pool.run_until_stalled();
    assert_eq!(read.unwrap().now_or_never().expect("the reader hangs").unwrap(), 0);
    flushed.now_or_never().expect("the writer hangs").unwrap();
}

#[test]
fn a_futures_stream_serves_portable_code() {
    async fn round_trip(mut stream: impl portable::Read + portable::Write + portable::Seek) {
        stream.write_all(b"abcdef").await.unwrap();
        stream.flush().await.unwrap();
        assert_eq!(stream.seek(portable::SeekFrom::End(-2)).await.unwrap(), 4);
        let mut rest = Vec::new();
        stream.read_to_end(&mut rest).await.unwrap();
        assert_eq!(rest, b"ef");
        let error = stream.seek(portable::SeekFrom::End(-7)).await.unwrap_err();
        assert_eq!(error.kind(), portable::ErrorKind::InvalidInput);
    }

    block_on(round_trip(Compat::new(futures::io::Cursor::new(Vec::new()))));
}
