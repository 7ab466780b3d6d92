//! Reads that Linux serves from its page cache.

use std::io::SeekFrom;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::pin::{Pin, pin};
use std::task::Poll;

use futures::FutureExt;
use tempfile::TempDir;
use tokaido::fs::File;
use tokaido::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};

use crate::support::{Scratch, noise, occupy_blocking_thread, one_blocking_thread};

/// A file beside the build, since the usual temporary folder may be in memory.
pub fn on_disk(contents: &[u8]) -> Scratch {
    let path = Scratch::within(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    std::fs::write(&path, contents).unwrap();
    path
}

pub fn system_reads_without_waiting(path: &Scratch) -> bool {
    let file = std::fs::File::open(path).unwrap();
    let mut byte = 0_u8;
    let vector = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
    // SAFETY: the one vector is valid for writes.
    unsafe { libc::preadv2(file.as_raw_fd(), &vector, 1, 0, libc::RWF_NOWAIT) == 1 }
}

/// The result of `call`, unless it waits for more than a few yields.
pub async fn at_once<T>(mut call: Pin<&mut impl Future<Output = T>>) -> Option<T> {
    for _ in 0..8 {
        if let Poll::Ready(result) = futures::poll!(call.as_mut()) {
            return Some(result);
        }
        tokaido::task::yield_now().await;
    }
    None
}

#[test]
fn a_cached_read_needs_no_other_thread_where_the_system_allows() {
    let path = on_disk(b"0123456789");
    one_blocking_thread().block_on(async {
        let mut file = File::open(&path).await.unwrap();
        let _occupied = occupy_blocking_thread();
        assert_eq!(file.seek(SeekFrom::Start(4)).now_or_never().unwrap().unwrap(), 4);
        let read = at_once(pin!(file.read_u16())).await.map(Result::unwrap);
        let expected = u16::from_be_bytes(*b"45");
        assert_eq!(read, system_reads_without_waiting(&path).then_some(expected));
    });
}

#[tokaido::test]
async fn a_partly_cached_file_is_read_in_full() {
    const LENGTH: usize = 1 << 20;
    let contents = noise(1, LENGTH);
    let path = on_disk(&contents);
    for cached in [0, 4096, LENGTH / 2] {
        let std = std::fs::File::open(&path).unwrap();
        std.sync_all().unwrap();
        for advice in [libc::POSIX_FADV_DONTNEED, libc::POSIX_FADV_RANDOM] {
            // SAFETY: the call takes no pointers.
            assert_eq!(unsafe { libc::posix_fadvise(std.as_raw_fd(), 0, 0, advice) }, 0);
        }
        std.read_exact_at(&mut vec![0; cached], 0).unwrap();

        let mut file = File::from_std(std);
        let mut bytes = Vec::with_capacity(LENGTH + 10);
        bytes.push(7);
        assert_eq!(file.read_buf(&mut bytes).await.unwrap(), LENGTH);
        assert!(bytes[0] == 7 && bytes[1..] == contents);
        assert_eq!(file.read_buf(&mut bytes).await.unwrap(), 0);
    }
}

#[tokaido::test]
async fn file_systems_that_may_refuse_such_reads_are_read_all_the_same() {
    let contents = noise(2, 100_000);
    let in_memory = Scratch::within(TempDir::new_in("/dev/shm").unwrap());
    std::fs::write(&in_memory, &contents).unwrap();
    let arguments = std::fs::read("/proc/self/cmdline").unwrap();
    for (path, expected) in [(&*in_memory, contents), ("/proc/self/cmdline".as_ref(), arguments)] {
        let mut bytes = Vec::new();
        File::open(path).await.unwrap().read_to_end(&mut bytes).await.unwrap();
        assert!(bytes == expected);
    }
}

#[test]
fn a_cached_read_overtakes_no_write_of_any_handle() {
    let path = on_disk(b"aaaa");
    one_blocking_thread().block_on(async {
        let (mut writer, mut reader) = (path.open(), path.open());
        let occupied = occupy_blocking_thread();
        writer.write_all(b"bb").await.unwrap();
        assert!(at_once(pin!(writer.read_u8())).await.is_none());
        assert!(at_once(pin!(reader.read_u8())).await.is_none());
        drop(occupied);
        assert_eq!(reader.read_u8().await.unwrap(), b'b');
        assert_eq!(writer.stream_position().await.unwrap(), 2);
    });
}

#[tokaido::test]
async fn a_loop_of_cached_reads_lets_other_tasks_run() {
    for (size, reads) in [(1, 1000), (1 << 20, 10)] {
        let path = on_disk(&vec![0; size * reads]);
        let mut file = path.open();
        let mut bytes = vec![0; size];
        let other = tokaido::spawn(async {});
        for _ in 0..reads {
            file.read_exact(&mut bytes).await.unwrap();
        }
        assert!(other.is_finished());
    }
}

#[tokaido::test]
async fn a_file_that_grows_is_read_past_its_former_end() {
    let path = on_disk(b"a");
    let mut file = File::open(&path).await.unwrap();
    let mut text = String::new();
    file.read_to_string(&mut text).await.unwrap();
    std::fs::write(&path, b"ab").unwrap();
    file.read_to_string(&mut text).await.unwrap();
    assert_eq!(text, "ab");
}
