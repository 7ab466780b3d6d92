//! Who sees a write that has been accepted, and not flushed.

use std::io::SeekFrom;
use std::path::Path;
use std::pin::pin;
use std::process::Stdio;
use std::sync::Mutex;

use futures::FutureExt;
use futures::executor::block_on;
use tokaido::fs::{self, File};
use tokaido::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
use tokaido::runtime::Runtime;

use crate::isolate::{child, child_argument};
use crate::support::{Scratch, noise, occupy_blocking_thread, one_blocking_thread};
use crate::tries::tries;

async fn write_and_drop(path: &Path, contents: &[u8]) {
    File::create(path).await.unwrap().write_all(contents).await.unwrap();
}

async fn reopen_after_drop() {
    let path = Scratch::new();
    for n in 0..tries(500, 10_000) {
        let contents = noise(n as u64, 1 + n % 5000);
        write_and_drop(&path, &contents).await;
        let mut seen = Vec::new();
        File::open(&path).await.unwrap().read_to_end(&mut seen).await.unwrap();
        assert!(seen == contents, "try {n}");
        std::fs::remove_file(&path).unwrap();
    }
}

#[test]
fn a_later_open_sees_a_dropped_files_write() {
    Runtime::new().unwrap().block_on(reopen_after_drop());
}

#[test]
fn a_later_open_sees_a_dropped_files_write_on_the_global_pool() {
    block_on(reopen_after_drop());
}

/// Runs `check` while a dropped file's write of "written" to its path is stuck in another runtime's queue.
fn with_a_stuck_write(check: impl AsyncFnOnce(&Path)) -> Scratch {
    let path = Scratch::new();
    let stuck = one_blocking_thread();
    let _occupied = stuck.block_on(async {
        let occupied = occupy_blocking_thread();
        path.open().write_all(b"written").await.unwrap();
        occupied
    });
    assert_eq!(std::fs::read(&path).unwrap(), b"");
    one_blocking_thread().block_on(check(&path));
    path
}

#[test]
fn each_call_sees_a_write_that_is_stuck_in_another_runtime() {
    with_a_stuck_write(async |path| assert_eq!(fs::read(path).await.unwrap(), b"written"));
    with_a_stuck_write(async |path| assert_eq!(fs::read_to_string(path).await.unwrap(), "written"));
    with_a_stuck_write(async |path| assert_eq!(fs::metadata(path).await.unwrap().len(), 7));
    with_a_stuck_write(async |path| assert_eq!(fs::symlink_metadata(path).await.unwrap().len(), 7));
    with_a_stuck_write(async |path| {
        fs::copy(path, path.with_file_name("copy")).await.unwrap();
        assert_eq!(std::fs::read(path.with_file_name("copy")).unwrap(), b"written");
    });
    with_a_stuck_write(async |path| {
        fs::rename(path, path.with_file_name("moved")).await.unwrap();
        assert_eq!(std::fs::read(path.with_file_name("moved")).unwrap(), b"written");
    });
    with_a_stuck_write(async |path| {
        let opened = File::open(path).await.unwrap().into_std().await;
        assert_eq!(opened.metadata().unwrap().len(), 7);
    });
    with_a_stuck_write(async |path| {
        let other = File::from_std(std::fs::File::open(path).unwrap());
        assert_eq!(other.metadata().await.unwrap().len(), 7);
    });
    with_a_stuck_write(async |path| {
        std::fs::hard_link(path, path.with_file_name("alias")).unwrap();
        assert_eq!(fs::read(path.with_file_name("alias")).await.unwrap(), b"written");
    });
    // Windows takes an entry's metadata from the listing.
    #[cfg(unix)]
    with_a_stuck_write(async |path| {
        let mut entries = fs::read_dir(path.parent().unwrap()).await.unwrap();
        let entry = entries.next_entry().await.unwrap().unwrap();
        assert_eq!(entry.metadata().await.unwrap().len(), 7);
    });
}

#[test]
fn an_old_write_does_not_land_on_top_of_new_contents() {
    let created = with_a_stuck_write(async |path| write_and_drop(path, b"new").await);
    let written = with_a_stuck_write(async |path| fs::write(path, b"new").await.unwrap());
    let source = Scratch::holding(b"new");
    let copied =
        with_a_stuck_write(async |path| assert_eq!(fs::copy(&source, path).await.unwrap(), 3));
    for path in [created, written, copied] {
        assert_eq!(std::fs::read(path).unwrap(), b"new");
    }
}

#[test]
fn a_call_does_not_wait_for_the_writes_of_other_files() {
    with_a_stuck_write(async |path| {
        write_and_drop(&path.with_file_name("other"), b"other").await;
        assert_eq!(fs::read(path.with_file_name("other")).await.unwrap(), b"other");
        assert_eq!(std::fs::read(path).unwrap(), b"");
    });
}

#[test]
fn live_handles_do_not_wait_for_each_other() {
    let path = Scratch::holding(b"aaaa");
    let (stuck, mut slow) = (one_blocking_thread(), path.open());
    let _occupied = stuck.block_on(async {
        let occupied = occupy_blocking_thread();
        slow.write_all(b"b").await.unwrap();
        occupied
    });
    one_blocking_thread().block_on(async {
        let mut other = path.open();
        other.seek(SeekFrom::Start(2)).await.unwrap();
        other.write_all(b"c").await.unwrap();
        other.flush().await.unwrap();
        assert_eq!(fs::read(&path).await.unwrap(), b"aaca");
        drop(slow);
        assert_eq!(fs::read(&path).await.unwrap(), b"baca");
    });
}

#[test]
fn a_sync_that_was_given_up_holds_up_no_write_but_into_std_waits_for_it() {
    let path = Scratch::new();
    let (stuck, mut file) = (one_blocking_thread(), path.open());
    let occupied = stuck.block_on(async {
        let occupied = occupy_blocking_thread();
        assert!(file.sync_data().now_or_never().is_none());
        occupied
    });
    one_blocking_thread().block_on(async {
        assert!(file.write_all(b"next").now_or_never().is_some());
        file.flush().await.unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"next");

        let mut unwrapping = pin!(file.try_into_std().expect_err("the sync has it").into_std());
        assert!(futures::poll!(&mut unwrapping).is_pending());
        drop(occupied);
        assert_eq!(unwrapping.await.metadata().unwrap().len(), 4);
    });
}

#[cfg(unix)]
#[test]
fn a_child_sees_the_write_of_a_dropped_file() {
    // The spawn would make the stuck writes of other tests too.
    crate::isolate::alone(|| {
        with_a_stuck_write(async |path| {
            let output = tokaido::process::Command::new("cat").arg(path).output().await.unwrap();
            assert_eq!(output.stdout, b"written");
        });
    });
}

/// Unlike what is forgotten, this stays reachable, so a leak detector sees only what tokaido loses.
fn keep_for_ever(value: impl Send + 'static) {
    static KEPT: Mutex<Vec<Box<dyn Send>>> = Mutex::new(Vec::new());
    KEPT.lock().unwrap().push(Box::new(value));
}

#[test]
fn a_write_is_made_though_main_returns_without_dropping_the_runtime() {
    if let Some(path) = child_argument() {
        let runtime = one_blocking_thread();
        runtime.block_on(async {
            let mut kept = File::create(&path).await.unwrap();
            let mut dropped = File::from_std(std::fs::File::create(path + "2").unwrap());
            keep_for_ever(occupy_blocking_thread());
            kept.write_all(b"kept").await.unwrap();
            dropped.write_all(b"dropped").await.unwrap();
            keep_for_ever(kept);
        });
        return keep_for_ever(runtime);
    }
    let path = Scratch::new();
    assert!(child(&*path).stdout(Stdio::null()).status().unwrap().success());
    assert_eq!(std::fs::read(&path).unwrap(), b"kept");
    assert_eq!(std::fs::read(path.with_file_name("file2")).unwrap(), b"dropped");
}

#[cfg(unix)]
#[test]
fn a_write_to_a_full_fifo_holds_up_neither_a_child_nor_the_exit() {
    let fifo = crate::support::fifo();
    if child_argument().is_some() {
        let runtime = one_blocking_thread();
        runtime.block_on(async move {
            fifo.open().write_all(&[0; 1 << 20]).await.unwrap();
            assert!(tokaido::process::Command::new("true").status().await.unwrap().success());
        });
        return keep_for_ever(runtime);
    }
    assert!(child("").stdout(Stdio::null()).status().unwrap().success());
}

#[test]
fn writes_of_dropped_handles_are_made_in_the_order_of_their_acceptance() {
    let path = Scratch::holding(b"");
    Runtime::new().unwrap().block_on(async {
        let handles = [(); 200].map(|()| std::fs::File::options().append(true).open(&path));
        for (n, handle) in (0..).zip(handles) {
            File::from_std(handle.unwrap()).write_u8(n).await.unwrap();
        }
        assert_eq!(fs::read(&path).await.unwrap(), Vec::from_iter(0..200));
    });
}

#[cfg(unix)]
#[tokaido::test]
async fn a_full_fifo_stalls_no_open_and_not_its_own_reader() {
    let fifo = crate::support::fifo();
    let contents = noise(3, 1 << 20);
    fifo.open().write_all(&contents).await.unwrap();

    let other = Scratch::holding(b"other");
    assert_eq!(fs::read(&other).await.unwrap(), b"other");
    fs::metadata(&fifo).await.unwrap();
    assert!(fs::read(&fifo).await.unwrap() == contents);
}

#[test]
fn the_next_process_sees_a_write_after_main_returns() {
    let contents = noise(4, 300_000);
    if let Some(argument) = child_argument() {
        let (pool, path) = argument.split_once(' ').unwrap();
        let work = write_and_drop(path.as_ref(), &contents);
        return if pool == "global" {
            block_on(work)
        } else {
            one_blocking_thread().block_on(work)
        };
    }
    let path = Scratch::new();
    for pool in ["global", "own"] {
        for n in 0..tries(25, 10_000) {
            let mut writer = child(format!("{pool} {}", path.display()));
            assert!(writer.stdout(Stdio::null()).status().unwrap().success());
            assert!(std::fs::read(&path).unwrap() == contents, "{pool} pool, try {n}");
            std::fs::remove_file(&path).unwrap();
        }
    }
}
