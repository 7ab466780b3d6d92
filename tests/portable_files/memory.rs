//! `MemoryFileSystem`. On Linux, the real file system is its model.

use futures::executor::block_on;
use tokaido::portable::{
    ErrorKind, File, FileSystem, MemoryFileSystem, OpenOptions, Read, Seek, SeekFrom, Write,
};

#[test]
fn a_future_that_is_not_polled_does_nothing() {
    let files = MemoryFileSystem::new();
    drop(files.create("file"));
    assert!(!block_on(files.try_exists("file")).unwrap());

    let mut file = block_on(files.create("file")).unwrap();
    drop(file.write(b"abc"));
    drop(file.set_len(9));
    drop(files.remove("file"));
    assert_eq!(block_on(files.read("file")).unwrap(), b"");
}

#[test]
fn a_file_that_cannot_grow_says_so_and_stays_whole() {
    block_on(async {
        let files = MemoryFileSystem::new();
        let mut file = files.create("file").await.unwrap();
        file.write_all(b"abc").await.unwrap();
        assert_eq!(file.set_len(u64::MAX).await.unwrap_err().kind(), ErrorKind::StorageFull);
        file.seek(SeekFrom::Start(u64::MAX)).await.unwrap();
        assert_eq!(file.write(b"x").await.unwrap_err().kind(), ErrorKind::StorageFull);
        assert_eq!(files.read("file").await.unwrap(), b"abc");
    });
}

#[test]
fn an_open_file_outlives_its_name() {
    block_on(async {
        let files = MemoryFileSystem::new();
        files.write("file", b"old").await.unwrap();
        let mut file = files.open("file", OpenOptions::new().read(true)).await.unwrap();
        files.remove("file").await.unwrap();
        assert_eq!(
            files.read("file").await.unwrap_err().to_string(),
            "`file`: no such file or directory"
        );
        files.write("file", b"new").await.unwrap();
        let mut content = Vec::new();
        file.read_to_end(&mut content).await.unwrap();
        assert_eq!(content, b"old");
    });
}

#[test]
fn a_path_that_ends_in_a_slash_or_a_dot_names_no_file() {
    block_on(async {
        let files = MemoryFileSystem::new();
        files.write("file", b"kept").await.unwrap();
        for path in ["file/", "file/."] {
            assert_eq!(files.remove(path).await.unwrap_err().kind(), ErrorKind::NotADirectory);
        }
        assert_eq!(files.create("file/").await.unwrap_err().kind(), ErrorKind::IsADirectory);
        assert_eq!(files.create("new/.").await.unwrap_err().kind(), ErrorKind::NotFound);
        let moved = files.rename("file", "new/").await;
        assert_eq!(moved.unwrap_err().kind(), ErrorKind::NotADirectory);
        assert_eq!(files.read("file").await.unwrap(), b"kept");
    });
}

#[cfg(target_os = "linux")]
mod against_the_host {
    use std::collections::BTreeSet;

    use fastrand::Rng;
    use tokaido::portable::{HostFileSystem, Result};

    use super::*;

    fn any_path(root: &str, rng: &mut Rng) -> String {
        let paths = ["a", "b", "a/a", "a/b", "b//a", "a/./a/b", "a0", "a-", "a/", "a/b/"];
        format!("{root}/{}", paths[rng.usize(..paths.len())])
    }

    fn any_options(rng: &mut Rng) -> OpenOptions {
        let mut chance = |in_six: u8| rng.u8(..6) < in_six;
        let options = OpenOptions::new().read(chance(4)).write(chance(4)).append(chance(1));
        options.truncate(chance(1)).create(chance(4)).create_new(chance(1))
    }

    /// What a call gave. The kinds of a misused handle, or of a doubly wrong rename, vary by system.
    fn outcome<T: std::fmt::Debug>(call: &str, result: Result<T>, with_kind: bool) -> String {
        format!("{call}: {:?}", result.map_err(|error| with_kind.then(|| error.kind())))
    }

    async fn use_file(file: &mut impl File, rng: &mut Rng) -> String {
        let (length, distance) = (rng.usize(1..20), rng.i64(-15..15));
        match rng.u8(..6) {
            0 => outcome("seek", file.seek(SeekFrom::Current(distance)).await, true),
            1 => outcome("seek", file.seek(SeekFrom::End(distance)).await, true),
            2 => outcome("set_len", file.set_len(length as u64).await, false),
            3 => {
                let mut content = Vec::new();
                outcome("read", file.read_to_end(&mut content).await.map(|_| content), false)
            }
            _ => {
                let written = file.write_all(&vec![rng.u8(1..); length]).await;
                outcome("write", written.and(file.flush().await), false)
            }
        }
    }

    async fn transcript<F: FileSystem>(files: F, root: &str, seed: u64) -> Vec<String> {
        let rng = &mut Rng::with_seed(seed);
        files.create_dir_all(root).await.unwrap();
        let (mut open, mut lines) = (Vec::<F::File>::new(), Vec::new());
        for _ in 0..110 {
            let path = any_path(root, rng);
            let line = match rng.u8(..18) {
                0 => outcome("mkdir", files.create_dir_all(&path).await, true),
                1 => outcome("remove", files.remove(&path).await, true),
                2 => outcome("remove_dir_all", files.remove_dir_all(&path).await, true),
                3 | 4 => outcome("rename", files.rename(&path, &any_path(root, rng)).await, false),
                5 => outcome("metadata", files.metadata(&path).await, true),
                6 => outcome("read", files.read(&path).await, true),
                7 => outcome("create_dir", files.create_dir(&path).await, true),
                8 => outcome("remove_dir", files.remove_dir(&path).await, true),
                9 => {
                    let names = files.read_dir(&path).await.map(BTreeSet::from_iter);
                    outcome("read_dir", names, true)
                }
                14.. if !open.is_empty() => {
                    let chosen = rng.usize(..open.len());
                    use_file(&mut open[chosen], rng).await
                }
                _ => {
                    let options = any_options(rng);
                    // Linux opens a directory for reading, and refuses only the read.
                    if !options.writes() && files.metadata(&path).await.is_ok_and(|it| it.is_dir())
                    {
                        continue;
                    }
                    outcome(
                        "open",
                        files.open(&path, options).await.map(|file| open.push(file)),
                        true,
                    )
                }
            };
            lines.push(format!("{path} {line}"));
        }
        lines
    }

    #[test]
    fn random_calls_have_the_same_results() {
        for seed in 0..60 {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path().to_str().unwrap();
            let expected = block_on(transcript(HostFileSystem, root, seed));
            let found = block_on(transcript(MemoryFileSystem::new(), root, seed));
            for (step, (found, expected)) in found.iter().zip(&expected).enumerate() {
                assert_eq!(found, expected, "seed {seed}, step {step}");
            }
            assert_eq!(found.len(), expected.len());
        }
    }
}
