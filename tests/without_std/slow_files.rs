//! The promises of `fs` without std, on a disk that makes nothing at once.

use std::sync::atomic::Ordering::SeqCst;

use futures::FutureExt;
use futures::executor::block_on;
use tokaido::fs::{self, File, Path};
use tokaido::io::{self, AsyncReadExt, AsyncSeekExt, AsyncWriteExt, ErrorKind};
use tokaido::portable::{FileSystem, Pool};
use tokaido::task::yield_now;

use crate::disk::{BAD_BYTE, CONTROLLER, DIRECTORY_SYNCS, EARLY_ERROR, MEDIUM};
use crate::support::{AnyThread, Platform, platform};

async fn on_the_medium(path: &Path) -> Vec<u8> {
    MEDIUM.read(path.to_str().unwrap()).await.unwrap()
}

#[test]
fn a_call_without_a_file_system_says_what_to_call() {
    let _platform = platform();
    let error = EARLY_ERROR.get().unwrap();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("tokaido::fs::set_file_system"), "{error}");
}

#[test]
fn a_call_that_the_file_system_lacks_is_named() {
    let Platform { folder, .. } = &platform();
    let error = block_on(fs::remove_dir_all(folder)).unwrap_err();
    assert_eq!(error.to_string(), "this file system has no `remove_dir_all`");
}

#[test]
fn the_sync_of_a_directory_reaches_the_file_system() {
    let Platform { folder, .. } = &platform();
    let before = DIRECTORY_SYNCS.load(SeqCst);
    block_on(async { File::open(folder).await?.sync_all().await }).unwrap();
    assert_eq!(DIRECTORY_SYNCS.load(SeqCst), before + 1);
}

#[test]
fn a_later_call_makes_an_accepted_write_if_no_worker_runs() -> io::Result<()> {
    let Platform { folder, .. } = &platform();
    let path = folder.join("file");
    block_on(async {
        File::create(&path).await?.write_all(b"accepted").await?;
        assert_eq!(on_the_medium(&path).await, b"");
        assert_eq!(fs::read(&path).await?, b"accepted");
        Ok(())
    })
}

#[test]
fn block_on_ends_after_the_accepted_writes() -> io::Result<()> {
    let Platform { pool, folder, .. } = &platform();
    let path = folder.join("file");
    pool.block_on(0, async { File::create(&path).await?.write_all(b"accepted").await })?;
    assert_eq!(block_on(on_the_medium(&path)), b"accepted");
    Ok(())
}

#[test]
fn a_shutdown_lets_an_accepted_write_finish() {
    let Platform { folder, .. } = &platform();
    let (path, pool) = (folder.join("file"), Pool::new(1, AnyThread));
    let (task_path, task_pool) = (path.clone(), pool.clone());
    pool.spawn(async move {
        File::create(task_path).await.unwrap().write_all(b"accepted").await.unwrap();
        task_pool.shutdown();
    });
    pool.run(0);
    assert_eq!(block_on(on_the_medium(&path)), b"accepted");
}

#[test]
fn a_cancelled_write_writes_nothing() -> io::Result<()> {
    let Platform { pool, folder, .. } = &platform();
    let path = folder.join("file");
    pool.block_on(0, async {
        let mut file = File::create(&path).await?;
        let stall = CONTROLLER.lock().await;
        file.write_all(b"first").await?;
        assert!(file.write(b"cancelled").now_or_never().is_none());
        drop(stall);
        file.write_all(b" last").await?;
        assert_eq!(fs::read(&path).await?, b"first last");
        Ok(())
    })
}

#[test]
fn a_cancelled_read_does_not_keep_the_disk_from_other_files() -> io::Result<()> {
    let Platform { pool, folder, .. } = &platform();
    let path = folder.join("file");
    pool.block_on(0, async {
        fs::write(&path, "abc").await?;
        let mut file = File::open(&path).await?;
        let stall = CONTROLLER.lock().await;
        assert!(file.read_u16().now_or_never().is_none());
        drop(stall);
        assert!(CONTROLLER.try_lock().is_err());
        assert_eq!(fs::read(&path).await?, b"abc");
        assert_eq!((file.read_u8().await?, file.stream_position().await?), (b'a', 1));
        Ok(())
    })
}

#[test]
fn a_cancelled_call_runs_to_its_end() {
    let Platform { pool, folder, .. } = &platform();
    let path = folder.join("file");
    pool.block_on(0, async {
        assert!(fs::write(&path, "whole").now_or_never().is_none());
        for _ in 0..1000 {
            yield_now().await;
        }
        assert_eq!(on_the_medium(&path).await, b"whole");
    });
}

#[test]
fn a_failed_write_is_reported_by_a_query_and_again_by_a_sync() -> io::Result<()> {
    let Platform { pool, folder, .. } = &platform();
    pool.block_on(0, async {
        let mut file = File::create(folder.join("file")).await?;
        file.write_u8(BAD_BYTE).await?;
        assert_eq!(file.metadata().await.unwrap_err().to_string(), "no erased sector is left");
        assert_eq!(file.metadata().await?.len(), 0);
        assert_eq!(file.sync_all().await.unwrap_err().kind(), ErrorKind::StorageFull);
        file.sync_all().await?;

        file.write_u8(BAD_BYTE).await?;
        assert_eq!(file.flush().await.unwrap_err().kind(), ErrorKind::StorageFull);
        file.flush().await
    })
}
