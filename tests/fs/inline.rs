//! Calls on paths that Linux answers from its caches, and those that must not be made on a worker.

use std::ffi::CString;
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, symlink};
use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use tokaido::fs::{self, File};
use tokaido::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
use tokaido::task::yield_now;

use crate::cached::{at_once, on_disk, system_reads_without_waiting};
use crate::isolate::{alone, set_limit};
use crate::sandbox::refuse;
use crate::support::{Scratch, noise, occupy_blocking_thread, one_blocking_thread};

/// Whether the kernel and the file system of `path` are certainly ones that allow inline calls.
fn system_allows(path: &Scratch) -> bool {
    let name = CString::new(path.as_os_str().as_encoded_bytes()).unwrap();
    let how = [(libc::O_PATH | libc::O_CLOEXEC) as u64, 0, libc::RESOLVE_CACHED];
    // SAFETY: the name ends with a zero, the other pointers are valid, and the descriptor is ours.
    unsafe {
        let mut about: libc::statfs = std::mem::zeroed();
        let fd = libc::syscall(libc::SYS_openat2, libc::AT_FDCWD, name.as_ptr(), &how, 24_usize);
        libc::close(fd as _) == 0
            && libc::statfs(name.as_ptr(), &mut about) == 0
            && matches!(about.f_type, 0xEF53 | 0x5846_5342)
            && system_reads_without_waiting(path)
    }
}

/// Runs `test` on a runtime with one blocking thread, once the mount of `path` is known.
fn warmed_up(path: &Path, test: impl Future<Output = ()>) {
    one_blocking_thread().block_on(async {
        fs::metadata(path).await.unwrap();
        test.await;
    });
}

#[test]
fn calls_on_a_cached_file_need_no_other_thread_where_the_system_allows() {
    let path = on_disk(b"text");
    let missing = path.with_file_name("missing");
    assert!(!missing.exists());
    warmed_up(&path, async {
        let _occupied = system_allows(&path).then(occupy_blocking_thread);
        let calls = async {
            let mut file = File::open(&path).await?;
            assert_eq!(file.metadata().await?.len(), 4);
            assert_eq!(file.read_u8().await?, b't');
            assert_eq!(fs::read(&path).await?, b"text");
            assert_eq!(fs::read_to_string(&path).await?, "text");
            assert!(fs::metadata(path.parent().unwrap()).await?.is_dir());
            assert!(fs::symlink_metadata(&path).await?.is_file());
            assert!(fs::try_exists(&path).await? && !fs::try_exists(&missing).await?);
            assert_eq!(File::open(&missing).await.unwrap_err().kind(), ErrorKind::NotFound);
            io::Result::Ok(())
        };
        tokaido::time::timeout(Duration::from_secs(60), calls).await.unwrap().unwrap();
    });
}

/// Asserts that each call gives what std's does, for each kind of thing that a path may lead to.
async fn all_agree_with_std() {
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
        // A hit, so that the calls below are not spared the attempt.
        fs::metadata(&file).await.unwrap();
        same(fs::read(path).await, std::fs::read(path), path);
        same(fs::read_to_string(path).await, std::fs::read_to_string(path), path);
        same(fs::metadata(path).await.map(facts), path.metadata().map(facts), path);
        same(fs::symlink_metadata(path).await.map(facts), path.symlink_metadata().map(facts), path);
        same(fs::try_exists(path).await, path.try_exists(), path);
        let ours = async { File::open(path).await?.metadata().await.map(facts) };
        same(ours.await, std::fs::File::open(path).and_then(|it| it.metadata()).map(facts), path);
    }
}

#[tokaido::test]
async fn results_and_errors_are_those_of_std() {
    all_agree_with_std().await;
}

#[test]
fn all_works_in_a_sandbox_that_refuses_the_calls() {
    alone(|| {
        // The refusal that is remembered comes last.
        let calls = [libc::SYS_fstatfs, libc::SYS_preadv2, libc::SYS_openat2];
        for call in calls {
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
fn calls_finish_inline_again_soon_after_many_could_not() {
    let path = on_disk(b"text");
    warmed_up(&path, async {
        for _ in 0..50 {
            fs::metadata("/proc/version").await.unwrap();
        }
        for _ in 0..8 {
            fs::metadata(&path).await.unwrap();
        }
        let _occupied = occupy_blocking_thread();
        for _ in 0..50 {
            assert!(at_once(pin!(fs::metadata(&path))).await.is_some() || !system_allows(&path));
        }
    });
}

#[test]
fn calls_that_have_yielded_do_not_send_others_to_another_thread() {
    let path = on_disk(b"text");
    warmed_up(&path, async {
        let _occupied = system_allows(&path).then(occupy_blocking_thread);
        // Each finds the budget used up, and yields with its call begun.
        let calls = futures::future::join_all((0..30).map(|_| async {
            while tokaido::task::coop::has_budget_remaining() {
                tokaido::task::coop::consume_budget().await;
            }
            fs::metadata(&path).await.unwrap();
        }));
        tokaido::time::timeout(Duration::from_secs(60), calls).await.unwrap();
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
fn no_call_overtakes_an_accepted_write() {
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
fn a_file_is_opened_with_the_flags_that_std_gives_it() {
    let flags = |file: &dyn AsRawFd| {
        // SAFETY: neither command takes an argument.
        [libc::F_GETFL, libc::F_GETFD].map(|what| unsafe { libc::fcntl(file.as_raw_fd(), what) })
    };
    let path = on_disk(b"");
    warmed_up(&path, async {
        let stds = std::fs::File::open(&path).unwrap();
        assert_eq!(flags(&File::open(&path).await.unwrap()), flags(&stds));

        let ours = File::options().read(true).custom_flags(libc::O_SYNC).open(&path).await;
        let stds = std::fs::File::options().read(true).custom_flags(libc::O_SYNC).open(&path);
        assert_eq!(flags(&ours.unwrap()), flags(&stds.unwrap()));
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
        let file = std::fs::File::open(&path).unwrap();
        file.sync_all().unwrap();
        for kept in [0, 32_768] {
            // SAFETY: the call takes no pointers.
            unsafe { libc::posix_fadvise(file.as_raw_fd(), kept, 0, libc::POSIX_FADV_DONTNEED) };
            assert!(fs::read(&path).await.unwrap() == contents);
        }
    });
}

#[test]
fn a_cached_file_is_not_read_through_a_runtime_that_has_shut_down() {
    let (path, runtime) = (on_disk(b""), tokaido::runtime::Runtime::new().unwrap());
    let handle = runtime.handle().clone();
    runtime.block_on(fs::read(&path)).unwrap();
    drop(runtime);
    assert_eq!(handle.block_on(fs::read(&path)).unwrap_err().to_string(), "background task failed");
}

/// The most times that `step` completes between two turns of a neighbour.
async fn longest_run(steps: usize, mut step: impl AsyncFnMut()) -> usize {
    let (turn, mut turns) = tokaido::sync::watch::channel(());
    let neighbour = tokaido::spawn(async move {
        while turn.send(()).is_ok() {
            yield_now().await;
        }
    });
    let (mut run, mut longest) = (0, 0);
    for _ in 0..steps {
        step().await;
        run = if turns.borrow_and_update().has_changed() { 1 } else { run + 1 };
        longest = run.max(longest);
    }
    neighbour.abort();
    longest
}

#[tokaido::test]
async fn a_task_yields_after_32_kib_of_cached_reads() {
    let path = on_disk(&[0; 1 << 20]);
    let (mut file, mut piece) = (path.open(), [0; 8192]);
    let read = async || assert_eq!(file.read(&mut piece).await.unwrap(), 8192);
    assert!(longest_run(128, read).await <= 4);
}

#[tokaido::test]
async fn cached_reads_leave_budget_for_the_futures_that_are_polled_after_them() {
    let path = on_disk(&[0; 40_000]);
    fs::read(&path).await.unwrap();
    let (mut file, mut piece) = (path.open(), vec![0; 40_000]);
    for is_by_path in [true, false] {
        let reads = pin!(async {
            for _ in 0..100 {
                if is_by_path {
                    fs::read(&path).await.unwrap();
                } else {
                    file.rewind().await.unwrap();
                    file.read_exact(&mut piece).await.unwrap();
                }
            }
        });
        let sibling = pin!(async {
            for _ in 0..10 {
                tokaido::task::coop::consume_budget().await;
            }
        });
        let first = futures::future::select(reads, sibling).await;
        assert!(matches!(first, futures::future::Either::Right(_)), "by path: {is_by_path}");
    }
}

#[tokaido::test]
async fn a_task_that_computes_between_small_calls_yields_before_each() {
    let path = on_disk(&[0; 100]);
    let mut file = path.open();
    let compute = || std::thread::sleep(Duration::from_micros(100));
    assert_eq!(longest_run(20, async || file.read_u8().await.map(|_| compute()).unwrap()).await, 1);
    assert_eq!(
        longest_run(20, async || fs::read(&path).await.map(|_| compute()).unwrap()).await,
        1
    );
}

#[test]
fn a_read_that_follows_a_trip_starts_at_its_first_poll() {
    let path = on_disk(&[0; 100_000]);
    let mut builder = tokaido::runtime::Builder::new_current_thread();
    let runtime = builder.max_blocking_threads(1).build().unwrap();
    runtime.block_on(async {
        for round in 0..4 {
            let (has_started, started) = std::sync::mpsc::channel();
            let (release, released) = std::sync::mpsc::channel::<()>();
            tokaido::task::spawn_blocking(move || (has_started.send(()), released.recv()));
            started.recv().unwrap();
            for _ in 0..round {
                tokaido::task::coop::consume_budget().await;
            }
            let mut read = pin!(fs::read(&path));
            assert!(futures::poll!(&mut read).is_pending());
            assert_eq!(runtime.metrics().blocking_queue_depth(), 1, "round {round}");
            std::thread::sleep(Duration::from_micros(100));
            drop(release);
            assert_eq!(read.await.unwrap().len(), 100_000);
        }
    });
}

#[tokaido::test]
async fn an_empty_read_is_ready_however_long_the_poll_has_been() {
    let path = on_disk(b"0123456789");
    let mut file = File::open(&path).await.unwrap();
    file.read_exact(&mut [0; 4]).await.unwrap();
    std::thread::sleep(std::time::Duration::from_millis(1));
    assert_eq!(futures::FutureExt::now_or_never(file.read(&mut [])).unwrap().unwrap(), 0);
}
