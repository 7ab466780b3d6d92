use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use tempfile::TempDir;
use tokaido::fs::File;
use tokaido::runtime::{Builder, Runtime};

/// A path in a folder of its own, which is removed at the end.
pub struct Scratch {
    path: PathBuf,
    _folder: TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        Self::within(TempDir::new().unwrap())
    }

    pub fn within(folder: TempDir) -> Self {
        Self { path: folder.path().join("file"), _folder: folder }
    }

    pub fn holding(contents: &[u8]) -> Self {
        let scratch = Self::new();
        std::fs::write(&scratch, contents).unwrap();
        scratch
    }

    /// Opens the file for reading and writing, without the blocking pool.
    pub fn open(&self) -> File {
        let mut options = std::fs::File::options();
        options.read(true).write(true).create(true).open(self).unwrap().into()
    }
}

impl Deref for Scratch {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}

impl AsRef<Path> for Scratch {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

pub fn one_blocking_thread() -> Runtime {
    Builder::new_current_thread().enable_all().max_blocking_threads(1).build().unwrap()
}

/// Occupies a blocking thread of the current runtime until the result is dropped.
pub fn occupy_blocking_thread() -> impl Send {
    let (release, released) = mpsc::channel::<()>();
    let (start, started) = mpsc::channel();
    tokaido::task::spawn_blocking(move || {
        start.send(()).unwrap();
        released.recv().unwrap_err();
    });
    started.recv().unwrap();
    release
}

pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

#[cfg(unix)]
pub fn fifo() -> Scratch {
    let scratch = Scratch::new();
    let path = std::ffi::CString::new(scratch.as_os_str().as_encoded_bytes()).unwrap();
    // SAFETY: `path` ends with a zero.
    assert_eq!(unsafe { libc::mkfifo(path.as_ptr(), 0o600) }, 0);
    scratch
}
