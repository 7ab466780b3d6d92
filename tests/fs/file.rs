use std::io::{IoSlice, Read, SeekFrom};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::FutureExt;
use tokaido::fs::File;
use tokaido::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};

use crate::support::{Scratch, occupy_blocking_thread, one_blocking_thread};

/// Opens `path` so that its reads go to the blocking pool on every system.
async fn open_uncached(path: &Scratch) -> File {
    path.open().try_clone().await.unwrap()
}

/// Leaves a read of `count` bytes to be made after its caller has given up.
fn abandon_read(file: &mut File, count: usize) {
    let _occupied = occupy_blocking_thread();
    assert!(file.read(&mut vec![0; count]).now_or_never().is_none());
}

#[test]
fn a_cancelled_read_loses_no_bytes_and_moves_no_cursor() {
    let path = Scratch::holding(b"0123456789");
    one_blocking_thread().block_on(async {
        let mut file = open_uncached(&path).await;
        abandon_read(&mut file, 6);
        assert_eq!(file.read_u8().await.unwrap(), b'0');
        assert_eq!(file.stream_position().await.unwrap(), 1);

        abandon_read(&mut file, 6);
        file.write_all(b"ab").await.unwrap();
        file.flush().await.unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"0ab3456789");

        abandon_read(&mut file, 6);
        let mut rest = String::new();
        file.into_std().await.read_to_string(&mut rest).unwrap();
        assert_eq!(rest, "3456789");
    });
}

#[test]
fn a_cancelled_truncation_does_not_cut_off_a_later_write() {
    let path = Scratch::holding(b"old contents");
    one_blocking_thread().block_on(async {
        let mut file = path.open();
        let occupied = occupy_blocking_thread();
        assert!(file.set_len(0).now_or_never().is_none());
        assert!(file.write(b"new").now_or_never().is_none());
        drop(occupied);
        file.write_all(b"new").await.unwrap();
        assert_eq!(tokaido::fs::read(&path).await.unwrap(), b"new");
    });
}

#[test]
fn the_std_file_is_given_up_only_when_nothing_is_in_progress() {
    let path = Scratch::new();
    one_blocking_thread().block_on(async {
        let file = path.open();
        let occupied = occupy_blocking_thread();
        assert!(file.sync_all().now_or_never().is_none());
        let file = file.try_into_std().unwrap_err();
        drop(occupied);
        assert!(file.into_std().await.metadata().unwrap().is_file());
    });
}

#[tokaido::test]
async fn one_call_moves_no_more_than_the_buffer_limit() {
    let path = Scratch::new();
    let mut file = path.open();
    file.set_max_buf_size(5);
    let slices = [b"abc", b"def", b"ghi"].map(|slice| IoSlice::new(slice));
    assert_eq!(file.write_vectored(&slices).await.unwrap(), 5);
    assert_eq!(file.write(b"0123456").await.unwrap(), 5);
    file.rewind().await.unwrap();
    let mut bytes = [0; 10];
    assert_eq!(file.read(&mut bytes).await.unwrap(), 5);
    assert_eq!(&bytes[..5], b"abcde");
}

#[tokaido::test]
async fn a_seek_before_the_start_fails_and_changes_nothing() {
    let path = Scratch::holding(b"abc");
    let mut file = path.open();
    file.seek(SeekFrom::Start(1)).await.unwrap();
    file.seek(SeekFrom::Current(-2)).await.unwrap_err();
    file.seek(SeekFrom::End(-4)).await.unwrap_err();
    assert_eq!(file.read_u8().await.unwrap(), b'b');
}

#[tokaido::test]
async fn a_timestamp_is_not_overwritten_by_an_earlier_write() {
    let path = Scratch::new();
    let then = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    let mut file = path.open();
    file.write_all(&[0; 1 << 20]).await.unwrap();
    file.set_modified(then).await.unwrap();
    file.flush().await.unwrap();
    assert_eq!(path.metadata().unwrap().modified().unwrap(), then);
}

#[tokaido::test(flavor = "multi_thread", worker_threads = 2)]
async fn many_tasks_can_query_one_file() {
    let path = Scratch::new();
    let mut file = path.open();
    file.write_all(b"abc").await.unwrap();
    let file = Arc::new(file);
    let tasks = [(); 50].map(|()| {
        let file = Arc::clone(&file);
        tokaido::spawn(async move { file.metadata().await.unwrap().len() })
    });
    for task in tasks {
        assert_eq!(task.await.unwrap(), 3);
    }
}

#[test]
fn a_runtime_that_has_shut_down_accepts_no_write_and_leaves_the_file_usable() {
    let path = Scratch::new();
    let mut file = path.open();
    let dead = one_blocking_thread().handle().clone();
    dead.block_on(async {
        assert_eq!(file.write(b"no").await.unwrap_err().to_string(), "background task failed");
        assert_eq!(file.sync_all().await.unwrap_err().to_string(), "background task failed");
    });
    one_blocking_thread().block_on(async {
        file.write_all(b"yes").await.unwrap();
        assert_eq!(tokaido::fs::read(&path).await.unwrap(), b"yes");
    });
}

#[tokaido::test]
async fn a_failed_write_is_reported_by_whichever_operation_is_next() {
    let path = Scratch::holding(b"abc");
    for operation in 0..9 {
        let mut file = File::open(&path).await.unwrap();
        file.write_all(b"to a file that is open for reading").await.unwrap();
        let result = match operation {
            0 => file.flush().await,
            1 => file.shutdown().await,
            2 => file.sync_all().await,
            3 => file.sync_data().await,
            4 => file.write_all(b"x").await,
            5 => file.read_u8().await.map(drop),
            6 => file.rewind().await.map(drop),
            7 => file.metadata().await.map(drop),
            _ => file.try_clone().await.map(drop),
        };
        let code = result.unwrap_err().raw_os_error();
        assert!(code.is_some());
        assert_eq!(file.read_u8().await.unwrap(), b'a');
        if operation >= 5 {
            assert_eq!(file.flush().await.unwrap_err().raw_os_error(), code);
        }
        file.flush().await.unwrap();
    }
}

#[cfg(unix)]
#[test]
fn a_write_to_a_fifo_keeps_the_bytes_of_a_cancelled_read() {
    let path = crate::support::fifo();
    one_blocking_thread().block_on(async {
        let mut file = path.open();
        abandon_read(&mut file, 5);
        file.write_all(b"first").await.unwrap();
        file.flush().await.unwrap();
        file.write_all(b"second").await.unwrap();
        let mut bytes = [0; 11];
        file.read_exact(&mut bytes).await.unwrap();
        assert_eq!(&bytes, b"firstsecond");
    });
}
