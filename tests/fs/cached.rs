//! Reads that Linux serves from its page cache.

use std::ffi::CString;
use std::io::SeekFrom;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::Duration;

use tempfile::TempDir;
use tokaido::fs::File;
use tokaido::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};

use crate::isolate::alone;
use crate::support::{Scratch, noise, occupy_blocking_thread, one_blocking_thread};

/// A file beside the build, since the usual temporary folder may be in memory.
pub fn on_disk(contents: &[u8]) -> Scratch {
    let path = Scratch::within(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    std::fs::write(&path, contents).unwrap();
    path
}

/// Reads the file, late enough that its time of access is after its last change.
pub fn warm_up(path: &Path) {
    std::thread::sleep(Duration::from_millis(20));
    std::fs::read(path).unwrap();
}

/// Drops the file's pages from `start` on.
pub fn evict(path: &Path, start: libc::off_t) {
    let file = std::fs::File::open(path).unwrap();
    file.sync_all().unwrap();
    // SAFETY: the call takes no pointer.
    let status =
        unsafe { libc::posix_fadvise(file.as_raw_fd(), start, 0, libc::POSIX_FADV_DONTNEED) };
    assert_eq!(status, 0);
}

/// Whether the kernel certainly has the calls that prove a shortcut safe.
pub fn kernel_allows() -> bool {
    const FID_AND_UNIQUE_MOUNT: libc::c_long = 0x201;
    const SYS_CACHESTAT: libc::c_long = 451;

    let errno = |_| std::io::Error::last_os_error().raw_os_error();
    let (mut handle, mut mount, from) = ([0_u32; 2], 0_u64, libc::c_long::from(libc::AT_FDCWD));
    let (handle, mount, root) = (&raw mut handle, &raw mut mount, c"/".as_ptr());
    // SAFETY: the pointers are valid, or are not looked at.
    let errors = unsafe {
        [
            errno(libc::syscall(
                libc::SYS_name_to_handle_at,
                from,
                root,
                handle,
                mount,
                FID_AND_UNIQUE_MOUNT,
            )),
            errno(libc::syscall(SYS_CACHESTAT, -1_isize, 0_usize, 0_usize, 0_usize)),
        ]
    };
    errors == [Some(libc::EOVERFLOW), Some(libc::EBADF)]
        && ["LD_PRELOAD", "TOKAIDO_STRICT"].iter().all(|name| std::env::var_os(name).is_none())
}

/// Whether, besides, `path` is on ext4 or XFS, where not every read stores the time of access.
pub fn system_allows(path: &Path) -> bool {
    let name = CString::new(path.as_os_str().as_encoded_bytes()).unwrap();
    // SAFETY: zero is valid for both structs, and the name ends with a zero.
    unsafe {
        let (mut kind, mut mount): (libc::statfs, libc::statvfs) = std::mem::zeroed();
        libc::statfs(name.as_ptr(), &mut kind);
        libc::statvfs(name.as_ptr(), &mut mount);
        let (relatime, noatime) = (0x1000, 0x400);
        matches!(kind.f_type, 0xEF53 | 0x5846_5342)
            && mount.f_flag & (relatime | noatime) != 0
            && kernel_allows()
    }
}

/// How many blocks this thread has asked a disk for.
fn blocks_read_here() -> libc::c_long {
    // SAFETY: zero is a valid `rusage`, and the call is given a valid one.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_THREAD, &mut usage), 0);
        usage.ru_inblock
    }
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
    // A write that another test has abandoned would send these calls to the blocking pool.
    alone(|| {
        let in_memory = Scratch::within(TempDir::new_in("/dev/shm").unwrap());
        std::fs::write(&in_memory, b"0123456789").unwrap();
        let stored = on_disk(b"0123456789");
        warm_up(&stored);
        for (path, is_allowed) in [(&stored, system_allows(&stored)), (&in_memory, kernel_allows())]
        {
            one_blocking_thread().block_on(async {
                let mut file = File::open(path).await.unwrap();
                let _occupied = is_allowed.then(occupy_blocking_thread);
                let calls = async {
                    assert_eq!(file.metadata().await.unwrap().len(), 10);
                    assert_eq!(file.seek(SeekFrom::Start(4)).await.unwrap(), 4);
                    assert_eq!(file.read_u16().await.unwrap().to_be_bytes(), *b"45");
                };
                tokaido::time::timeout(Duration::from_secs(60), calls).await.unwrap();
            });
        }
    });
}

#[test]
fn a_worker_asks_the_disk_for_nothing_not_even_to_read_ahead() {
    let contents = noise(4, 3_000_000);
    let path = on_disk(&contents);
    one_blocking_thread().block_on(async {
        let mut piece = vec![0; 4096];
        // The first round brings this program's own pages in.
        for round in 0..3 {
            warm_up(&path);
            evict(&path, 0);
            if round == 2 {
                // The kernel reads ahead, and marks a page at which it is to go on.
                std::fs::File::open(&path).unwrap().read_exact_at(&mut piece, 0).unwrap();
            }
            let before = blocks_read_here();
            let mut file = File::open(&path).await.unwrap();
            for expected in contents.chunks(4096) {
                let count = file.read(&mut piece).await.unwrap();
                assert!(&piece[..count] == expected);
            }
            assert!(round == 0 || blocks_read_here() == before, "round {round}");
        }
    });
}

#[test]
fn a_large_file_is_read_without_a_thread_until_its_pages_are_gone() {
    alone(|| {
        let contents = noise(5, 3_000_000);
        let path = on_disk(&contents);
        warm_up(&path);
        one_blocking_thread().block_on(async {
            let (mut file, mut bytes) = (File::open(&path).await.unwrap(), vec![0; 50_000]);
            for piece in bytes[..30_000].chunks_mut(10_000) {
                file.read_exact(piece).await.unwrap();
            }
            let occupied = system_allows(&path).then(occupy_blocking_thread);
            let read = file.read_exact(&mut bytes[30_000..40_000]);
            tokaido::time::timeout(Duration::from_secs(60), read).await.unwrap().unwrap();
            drop(occupied);

            evict(&path, 0);
            let before = blocks_read_here();
            file.read_exact(&mut bytes[40_000..]).await.unwrap();
            assert!(bytes == contents[..50_000] && blocks_read_here() == before);
        });
    });
}

#[test]
fn a_worker_does_not_store_a_time_of_access() {
    let path = on_disk(b"text");
    let day = Duration::from_secs(24 * 3600);
    for age in [day / 2, day * 2] {
        let file = std::fs::File::open(&path).unwrap();
        let then = std::time::SystemTime::now() - age;
        file.set_times(std::fs::FileTimes::new().set_accessed(then)).unwrap();
        let before = file.metadata().unwrap().accessed().unwrap();
        one_blocking_thread().block_on(async {
            let mut reader = File::open(&path).await.unwrap();
            let _occupied = occupy_blocking_thread();
            at_once(pin!(reader.read_u8())).await;
            assert_eq!(file.metadata().unwrap().accessed().unwrap(), before);
        });
    }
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
fn a_cached_read_overtakes_neither_its_own_write_nor_that_of_a_dropped_handle() {
    let path = on_disk(b"aaaa");
    warm_up(&path);
    one_blocking_thread().block_on(async {
        let mut writer = File::options().read(true).write(true).open(&path).await.unwrap();
        let mut reader = File::open(&path).await.unwrap();
        let occupied = occupy_blocking_thread();
        writer.write_all(b"bb").await.unwrap();
        assert!(at_once(pin!(writer.read_u8())).await.is_none());
        drop(writer);
        assert!(at_once(pin!(reader.read_u8())).await.is_none());
        drop(occupied);
        assert_eq!(reader.read_u8().await.unwrap(), b'b');
    });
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
