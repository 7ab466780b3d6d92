//! NativeLink called `sync_all` with no `flush`. On tokio that does not report a failed write, so a
//! full disk left a truncated file in the store. <https://github.com/TraceMachina/nativelink/pull/2402>

use std::io;
use std::path::Path;

use tokio::fs::{self, File};
use tokio::io::AsyncWriteExt;

async fn upload(store: &Path, digest: &str, chunks: &[&str], is_mended: bool) -> io::Result<()> {
    let temporary = store.join("upload.tmp");
    let mut file = File::create(&temporary).await?;
    for chunk in chunks {
        file.write_all(chunk.as_bytes()).await?;
    }
    if is_mended {
        file.flush().await?;
    }
    file.sync_all().await?;
    fs::rename(temporary, store.join(digest)).await
}

async fn an_upload_is_stored(is_mended: bool) {
    let store = tempfile::tempdir().unwrap();
    upload(store.path(), "5eb63b", &["hello ", "world"], is_mended).await.unwrap();
    assert_eq!(fs::read_to_string(store.path().join("5eb63b")).await.unwrap(), "hello world");
}

#[tokio::test]
pub async fn buggy() {
    an_upload_is_stored(false).await;
}

#[tokio::test]
pub async fn mended() {
    an_upload_is_stored(true).await;
}
