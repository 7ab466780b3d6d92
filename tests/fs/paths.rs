use std::collections::BTreeSet;
use std::io::ErrorKind;

use futures::FutureExt;
use tokaido::fs::{self, DirBuilder, File};

use crate::allocated::total_from_now;
use crate::support::{Scratch, occupy_blocking_thread, one_blocking_thread};

#[tokaido::test]
async fn a_file_is_written_copied_renamed_linked_and_removed() {
    let first = Scratch::new();
    let [copied, renamed, linked] = ["b", "c", "d"].map(|name| first.with_file_name(name));
    fs::write(&first, "text").await.unwrap();
    fs::copy(&first, &copied).await.unwrap();
    fs::rename(&copied, &renamed).await.unwrap();
    fs::hard_link(&renamed, &linked).await.unwrap();
    fs::remove_file(&renamed).await.unwrap();

    assert_eq!(fs::read_to_string(&linked).await.unwrap(), "text");
    assert!(fs::try_exists(&first).await.unwrap());
    assert!(!fs::try_exists(&copied).await.unwrap());
    assert_eq!(fs::read(&renamed).await.unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(File::create_new(&first).await.unwrap_err().kind(), ErrorKind::AlreadyExists);
}

#[tokaido::test]
async fn copy_counts_the_bytes() {
    let path = Scratch::new();
    fs::write(&path, "text").await.unwrap();
    assert_eq!(fs::copy(&path, path.with_file_name("copy")).await.unwrap(), 4);
}

#[tokaido::test]
async fn directories_are_created_and_removed() {
    let top = Scratch::new();
    let deep = top.join("a").join("b");
    assert_eq!(fs::create_dir(&deep).await.unwrap_err().kind(), ErrorKind::NotFound);
    DirBuilder::new().create(&deep).await.unwrap_err();
    DirBuilder::new().recursive(true).create(&deep).await.unwrap();
    fs::create_dir_all(deep.join("c").join("d")).await.unwrap();
    fs::remove_dir(deep.join("c").join("d")).await.unwrap();
    fs::remove_dir(&top).await.unwrap_err();
    assert_eq!(fs::canonicalize(deep.join("c/..")).await.unwrap(), deep.canonicalize().unwrap());
    fs::remove_dir_all(&top).await.unwrap();
    assert!(!top.exists());
}

#[cfg(unix)]
#[tokaido::test]
async fn links_are_followed_only_where_the_call_says_so() {
    let target = Scratch::holding(b"abc");
    let link = target.with_file_name("link");
    fs::symlink(&target, &link).await.unwrap();
    assert_eq!(fs::read_link(&link).await.unwrap(), *target);
    assert!(fs::metadata(&link).await.unwrap().is_file());
    assert!(fs::symlink_metadata(&link).await.unwrap().is_symlink());
}

#[cfg(unix)]
#[tokaido::test]
async fn modes_are_applied() {
    use std::os::unix::fs::PermissionsExt;

    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let folder = Scratch::new();
    let path = folder.join("file");
    DirBuilder::new().mode(0o700).create(&folder).await.unwrap();
    let file = File::options().write(true).create(true).mode(0o400).open(&path).await.unwrap();
    assert_eq!((mode(&folder), mode(&path)), (0o700, 0o400));
    file.set_permissions(PermissionsExt::from_mode(0o640)).await.unwrap();
    assert_eq!(mode(&path), 0o640);
    fs::set_permissions(&path, PermissionsExt::from_mode(0o604)).await.unwrap();
    assert_eq!(mode(&path), 0o604);
}

#[tokaido::test]
async fn a_listing_has_each_entry_once_though_calls_are_cancelled() {
    for count in [0, 1, 63, 64, 65, 128, 200] {
        let folder = tempfile::tempdir().unwrap();
        for n in 0..count {
            std::fs::write(folder.path().join(n.to_string()), "").unwrap();
        }
        let mut entries = fs::read_dir(&folder).await.unwrap();
        let mut seen = BTreeSet::new();
        loop {
            let next = match entries.next_entry().now_or_never() {
                Some(next) => next,
                None => entries.next_entry().await,
            };
            let Some(entry) = next.unwrap() else { break };
            assert!(entry.file_type().await.unwrap().is_file());
            assert_eq!(entry.path(), folder.path().join(entry.file_name()));
            assert!(seen.insert(entry.file_name()));
        }
        assert_eq!(seen.len(), count);
        assert!(entries.next_entry().await.unwrap().is_none());
    }
}

#[test]
fn a_call_that_is_not_polled_does_nothing() {
    let path = Scratch::new();
    let runtime = crate::support::one_blocking_thread();
    runtime.block_on(async {
        drop((fs::write(&path, "x"), File::create(&path), fs::create_dir(&path)));
        assert!(!fs::try_exists(&path).await.unwrap());
    });
}

#[test]
fn write_copies_no_bytes_that_it_owns() {
    fn copies(contents: impl AsRef<[u8]>) -> bool {
        let (path, expected) = (Scratch::new(), contents.as_ref().to_vec());
        one_blocking_thread().block_on(async {
            let occupied = occupy_blocking_thread();
            let allocated = total_from_now();
            let mut write = std::pin::pin!(fs::write(&path, contents));
            assert!(futures::poll!(write.as_mut()).is_pending());
            let has_copied = allocated() >= expected.len();
            drop(occupied);
            write.await.unwrap();
            assert!(std::fs::read(&path).unwrap() == expected);
            has_copied
        })
    }
    let text = "x".repeat(1 << 20);
    assert!(copies(&text));
    assert!(!copies(text.clone().into_bytes()) && !copies(bytes::Bytes::from(text.clone())));
    assert!(!copies(text));
}
