//! Who sees a write that has been accepted, and not flushed.

use std::path::Path;
use std::process::Stdio;

use futures::executor::block_on;
use tokaido::fs::{self, File};
use tokaido::io::{AsyncReadExt, AsyncWriteExt};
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

/// Runs `check` while a write of "written" to its path is stuck in another runtime's queue.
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
    let copied = with_a_stuck_write(async |path| _ = fs::copy(&source, path).await.unwrap());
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
fn writes_of_several_handles_are_made_in_the_order_of_their_acceptance() {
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
