//! Calls on paths that Linux answers from its caches, and those that must not be made on a worker.

use std::cell::Cell;
use std::ffi::CString;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;
use std::pin::pin;
use std::task::Context;
use std::time::Duration;

use tokaido::fs::{self, File};
use tokaido::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};

use crate::cached::{at_once, evict, on_disk, system_allows, warm_up};
use crate::isolate::{alone, set_limit};
use crate::sandbox::refuse;
use crate::support::{noise, occupy_blocking_thread, one_blocking_thread};

/// The calls that prove a shortcut safe. The third is `cachestat`.
pub const PROOFS: [libc::c_long; 4] =
    [libc::SYS_openat2, libc::SYS_preadv2, 451, libc::SYS_name_to_handle_at];

/// Runs `test` on a runtime with one blocking thread, once the mount of `path` is known.
fn warmed_up(path: &Path, test: impl Future<Output = ()>) {
    one_blocking_thread().block_on(async {
        fs::metadata(path).await.unwrap();
        test.await;
    });
}

#[test]
fn describing_a_cached_path_needs_no_other_thread_where_the_system_allows() {
    // A write that another test has abandoned would send these calls to the blocking pool.
    alone(|| {
        let path = on_disk(b"text");
        warmed_up(&path, async {
            let _occupied = system_allows(&path).then(occupy_blocking_thread);
            let calls = async {
                assert!(fs::metadata(path.parent().unwrap()).await?.is_dir());
                assert!(fs::symlink_metadata(&path).await?.is_file());
                fs::try_exists(&path).await
            };
            assert!(tokaido::time::timeout(Duration::from_secs(60), calls).await.unwrap().unwrap());
        });
    });
}

/// Asserts that each call gives what std's does, for each kind of thing that a path may lead to.
pub async fn all_agree_with_std() {
    fn same<T: PartialEq + std::fmt::Debug>(ours: io::Result<T>, stds: io::Result<T>, path: &Path) {
        let [ours, stds] = [ours, stds].map(|result| result.map_err(|error| error.to_string()));
        assert_eq!(ours, stds, "{path:?}");
    }
    let facts = |about: std::fs::Metadata| (about.ino(), about.mode(), about.len());

    let file = on_disk(b"text");
    let at = |name| file.with_file_name(name);
    for (name, length) in [("empty", 0), ("binary", 100), ("largest", 65_536), ("larger", 65_537)] {
        std::fs::write(at(name), noise(1, length)).unwrap();
    }
    for (name, target) in [("link", "file"), ("dangling", "missing"), ("loop", "loop")] {
        symlink(target, at(name)).unwrap();
    }
    let names = "file empty binary largest larger link dangling loop missing . file/ file/x nul\0";
    let others = ["", "/proc/version", "/dev/null"].map(Into::into);
    // The first round fills the caches.
    for path in names.split(' ').map(at).chain(others).collect::<Vec<_>>().iter().cycle().take(32) {
        same(fs::read(path).await, std::fs::read(path), path);
        same(fs::read_to_string(path).await, std::fs::read_to_string(path), path);
        same(fs::metadata(path).await.map(facts), path.metadata().map(facts), path);
        same(fs::symlink_metadata(path).await.map(facts), path.symlink_metadata().map(facts), path);
        same(fs::try_exists(path).await, path.try_exists(), path);
        let ours = async { File::open(path).await?.metadata().await.map(facts) };
        same(ours.await, std::fs::File::open(path).and_then(|it| it.metadata()).map(facts), path);
        let ours = async {
            let mut bytes = Vec::new();
            File::open(path).await?.read_to_end(&mut bytes).await.map(|_| bytes)
        };
        same(ours.await, std::fs::read(path), path);
    }
}

#[tokaido::test]
async fn results_and_errors_are_those_of_std() {
    all_agree_with_std().await;
}

#[test]
fn all_works_in_a_sandbox_that_refuses_the_calls() {
    alone(|| {
        for call in PROOFS {
            let refused = move || {
                refuse(call, libc::EPERM);
                one_blocking_thread().block_on(all_agree_with_std());
            };
            std::thread::spawn(refused).join().unwrap();
        }
    });
}

#[test]
fn a_sandbox_that_knows_neither_call_hides_no_file() {
    alone(|| {
        refuse(libc::SYS_openat2, libc::ENOENT);
        refuse(libc::SYS_statx, libc::ENOSYS);
        one_blocking_thread().block_on(all_agree_with_std());
    });
}

#[test]
fn a_fifo_a_device_and_a_file_of_another_file_system_are_not_opened_on_the_worker() {
    let path = on_disk(b"");
    let fifo = path.with_file_name("fifo");
    let name = CString::new(fifo.as_os_str().as_encoded_bytes()).unwrap();
    // SAFETY: the name ends with a zero.
    assert_eq!(unsafe { libc::mkfifo(name.as_ptr(), 0o600) }, 0);
    warmed_up(&path, async {
        let paths = [&*fifo, "/dev/null".as_ref(), "/proc/version".as_ref()];
        for path in paths {
            fs::metadata(path).await.unwrap();
        }
        fs::metadata(&path).await.unwrap();
        let occupied = occupy_blocking_thread();
        for path in paths {
            assert!(at_once(pin!(File::open(path))).await.is_none(), "{path:?}");
        }
        assert!(at_once(pin!(fs::read(paths[2]))).await.is_none());
        assert!(at_once(pin!(fs::metadata(paths[2]))).await.is_none());
        // Lets the open of the FIFO end.
        let _writer = std::fs::File::options().read(true).write(true).open(&fifo).unwrap();
        drop(occupied);
        tokaido::task::spawn_blocking(|| ()).await.unwrap();
    });
}

#[test]
fn a_worker_does_not_wait_for_a_lease() {
    alone(|| {
        let path = on_disk(b"leased");
        warmed_up(&path, async {
            let holder = std::fs::File::open(&path).unwrap();
            // SAFETY: neither call takes a pointer, and ignoring a signal runs no code.
            let has_lease = unsafe {
                libc::signal(libc::SIGIO, libc::SIG_IGN);
                libc::fcntl(holder.as_raw_fd(), libc::F_SETLEASE, libc::F_WRLCK) == 0
            };
            let mut read = pin!(fs::read(&path));
            assert!(!has_lease || at_once(read.as_mut()).await.is_none());
            drop(holder);
            assert_eq!(read.await.unwrap(), b"leased");
        });
    });
}

#[test]
fn no_call_overtakes_the_write_of_a_dropped_file() {
    let path = on_disk(b"");
    warmed_up(&path, async {
        let reader = File::open(&path).await.unwrap();
        let occupied = occupy_blocking_thread();
        path.open().write_all(b"new").await.unwrap();
        let length = |about: io::Result<std::fs::Metadata>| about.unwrap().len();
        let mut calls = pin!(async {
            let (bytes, by_path, by_handle) =
                tokaido::join!(fs::read(&path), fs::metadata(&path), reader.metadata());
            (bytes.unwrap().len(), length(by_path), length(by_handle))
        });
        assert!(at_once(calls.as_mut()).await.is_none());
        drop(occupied);
        assert_eq!(calls.await, (3, 3, 3));
    });
}

#[test]
fn describing_a_file_keeps_its_record_locks_and_needs_no_free_descriptor() {
    alone(|| {
        let path = on_disk(b"locked");
        let (holder, asker) = (path.open(), path.open());
        let lock = |file: &File, command| {
            // SAFETY: zero is a valid `flock`, and the call is given a valid one.
            unsafe {
                let mut lock = libc::flock { l_type: libc::F_WRLCK as _, ..std::mem::zeroed() };
                assert_eq!(libc::fcntl(file.as_raw_fd(), command, &mut lock), 0);
                i32::from(lock.l_type)
            }
        };
        lock(&holder, libc::F_SETLK);
        warmed_up(&path, async {
            fs::metadata(&path).await.unwrap();
            assert_eq!(lock(&asker, libc::F_OFD_GETLK), libc::F_WRLCK);
            let before = set_limit(libc::RLIMIT_NOFILE as _, 3);
            let about = fs::metadata(&path).await;
            set_limit(libc::RLIMIT_NOFILE as _, before);
            assert_eq!(about.unwrap().len(), 6);
        });
    });
}

#[test]
fn a_file_that_has_left_the_page_cache_is_read_in_full() {
    let contents = noise(3, 60_000);
    let path = on_disk(&contents);
    warmed_up(&path, async {
        warm_up(&path);
        for kept in [0, 32_768] {
            evict(&path, kept);
            let mut bytes = vec![0; 70_000];
            let count = File::open(&path).await.unwrap().read(&mut bytes).await.unwrap();
            assert!(bytes[..count] == contents);
        }
    });
}

#[test]
fn a_cached_file_is_not_described_through_a_runtime_that_has_shut_down() {
    let (path, runtime) = (on_disk(b""), tokaido::runtime::Runtime::new().unwrap());
    let handle = runtime.handle().clone();
    runtime.block_on(fs::metadata(&path)).unwrap();
    drop(runtime);
    assert_eq!(
        handle.block_on(fs::metadata(&path)).unwrap_err().to_string(),
        "background task failed"
    );
}

/// The most times that `step` completes in one poll, with no budget to stop it.
async fn longest_run(mut step: impl AsyncFnMut()) -> usize {
    let (run, longest) = (Cell::new(0), Cell::new(0));
    let mut steps = pin!(tokaido::task::coop::unconstrained(async {
        for _ in 0..20 {
            step().await;
            run.set(run.get() + 1);
            longest.set(longest.get().max(run.get()));
        }
    }));
    let poll = |cx: &mut Context<'_>| {
        run.set(0);
        steps.as_mut().poll(cx)
    };
    std::future::poll_fn(poll).await;
    longest.get()
}

#[test]
fn a_loop_of_calls_that_need_no_thread_yields_at_each_even_if_unconstrained() {
    alone(|| {
        let path = on_disk(&[0; 100]);
        warm_up(&path);
        // Elsewhere a trip may end before its caller has looked.
        let most = if system_allows(&path) { 1 } else { 20 };
        warmed_up(&path, async {
            let mut file = File::open(&path).await.unwrap();
            assert!(
                longest_run(async || assert_eq!(file.read_u8().await.unwrap(), 0)).await <= most
            );
            assert!(longest_run(async || assert!(file.rewind().await.is_ok())).await <= most);
            assert!(longest_run(async || assert!(file.metadata().await.is_ok())).await <= most);
            assert!(
                longest_run(async || assert!(fs::try_exists(&path).await.unwrap())).await <= most
            );
        });
    });
}

#[tokaido::test]
async fn an_empty_read_is_ready_at_once() {
    let path = on_disk(b"0123456789");
    let mut file = File::open(&path).await.unwrap();
    file.read_exact(&mut [0; 4]).await.unwrap();
    assert_eq!(futures::FutureExt::now_or_never(file.read(&mut [])).unwrap().unwrap(), 0);
}
