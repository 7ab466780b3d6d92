//! The portable traits on real files.

use futures::executor::block_on;
use tokaido::portable::{
    ErrorKind, File, FileSystem, HostFileSystem, OpenOptions, Read, Seek, SeekFrom, Write,
};

use crate::tries::tries;

/// Runs `test` with a function that makes paths in a temporary folder.
fn with_files(test: impl AsyncFnOnce(HostFileSystem, &dyn Fn(&str) -> String)) {
    let folder = tempfile::tempdir().unwrap();
    block_on(test(HostFileSystem, &|name| format!("{}/{name}", folder.path().display())));
}

#[test]
fn a_host_file_is_written_cut_sought_and_read() {
    with_files(async |files, at| {
        files.create_dir_all(&at("a/b")).await.unwrap();
        let options = OpenOptions::new().read(true).write(true).create_new(true);
        let mut file = files.open(&at("a/b/c"), options).await.unwrap();
        file.write_all(b"0123456789").await.unwrap();
        assert_eq!(file.metadata().await.unwrap().len(), 10);
        file.set_len(6).await.unwrap();
        file.sync_data().await.unwrap();
        assert_eq!(file.seek(SeekFrom::End(-2)).await.unwrap(), 4);
        let mut rest = Vec::new();
        file.read_to_end(&mut rest).await.unwrap();
        assert_eq!(rest, b"45");

        files.rename(&at("a/b/c"), &at("a/d")).await.unwrap();
        assert_eq!(files.read(&at("a/d")).await.unwrap(), b"012345");
        drop(file);
        files.remove(&at("a/d")).await.unwrap();
        assert!(files.metadata(&at("a/b")).await.unwrap().is_dir());
        files.remove_dir_all(&at("a")).await.unwrap();
        assert!(!files.try_exists(&at("a")).await.unwrap());
    });
}

#[test]
fn a_reopened_host_file_has_each_accepted_byte() {
    with_files(async |files, at| {
        for n in 0..tries(200, 10_000) {
            let options = OpenOptions::new().append(true).create(true);
            files.open(&at("log"), options).await.unwrap().write_all(b"x").await.unwrap();
            let mut reopened = files.open(&at("log"), OpenOptions::new().read(true)).await.unwrap();
            assert_eq!(reopened.read_to_end(&mut Vec::new()).await.unwrap(), n + 1);
        }
    });
}

#[test]
fn host_errors_keep_their_kind() {
    with_files(async |files, at| {
        files.write(&at("there"), b"").await.unwrap();
        let new = OpenOptions::new().write(true).create_new(true);
        assert_eq!(
            files.open(&at("there"), new).await.unwrap_err().kind(),
            ErrorKind::AlreadyExists
        );
        let nothing = OpenOptions::new();
        assert_eq!(
            files.open(&at("there"), nothing).await.unwrap_err().kind(),
            ErrorKind::InvalidInput
        );
        assert_eq!(files.read(&at("missing")).await.unwrap_err().kind(), ErrorKind::NotFound);
    });
}

#[test]
fn a_host_future_that_is_not_polled_does_nothing() {
    with_files(async |files, at| {
        let mut file = files.create(&at("kept")).await.unwrap();
        drop(file.write(b"x"));
        drop(file.set_len(9));
        drop((files.remove(&at("kept")), files.create(&at("new"))));
        assert_eq!(files.read(&at("kept")).await.unwrap(), b"");
        assert!(!files.try_exists(&at("new")).await.unwrap());
    });
}
