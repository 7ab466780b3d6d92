//! Reads many files at once, each only once, and shows progress when that takes long.

use std::collections::HashMap;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::facts::Facts;
use super::read::{self, Role};

/// More threads than this gain little, and each reserves a large stack.
const MAX_THREADS: usize = 8;
const PROGRESS_DELAY: Duration = Duration::from_millis(500);
const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

/// A file's canonical path, and how it is brought in.
pub(super) type FileKey = (PathBuf, Role);

pub(super) struct Files {
    read: HashMap<FileKey, Arc<Facts>>,
    progress: Progress,
}

impl Files {
    pub(super) fn new() -> Self {
        let due = io::stderr().is_terminal().then(|| Instant::now() + PROGRESS_DELAY);
        Self { read: HashMap::new(), progress: Progress { due, shown: false } }
    }

    /// The facts of each file, in order. The calling thread needs a stack of `read::STACK_SIZE`.
    pub(super) fn read(&mut self, keys: &[&FileKey]) -> Vec<Arc<Facts>> {
        let mut new: Vec<&FileKey> = keys.to_vec();
        new.retain(|key| !self.read.contains_key(key));
        new.sort_by_key(|(path, role)| (path.as_os_str(), *role == Role::Module));
        new.dedup();

        let (next, before) = (AtomicUsize::new(0), self.read.len());
        let take = || {
            let key = *new.get(next.fetch_add(1, Ordering::Relaxed))?;
            Some((key.clone(), Arc::new(read::file(&key.0, key.1))))
        };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        thread::scope(|scope| {
            let spawn = |_| {
                let builder = thread::Builder::new().stack_size(read::STACK_SIZE);
                // If the system refuses a thread, the others read its share.
                builder.spawn_scoped(scope, || std::iter::from_fn(take).collect::<Vec<_>>()).ok()
            };
            let threads = cores.min(MAX_THREADS).min(new.len());
            let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
            while let Some((key, facts)) = take() {
                self.read.insert(key, facts);
                let started = next.load(Ordering::Relaxed).min(new.len());
                self.progress.show(before + started, before + new.len());
            }
            for helper in helpers {
                self.read.extend(helper.join().unwrap_or_else(|p| std::panic::resume_unwind(p)));
            }
        });
        keys.iter().map(|key| Arc::clone(&self.read[key])).collect()
    }

    /// How many files and lines were read.
    pub(super) fn totals(&self) -> (usize, usize) {
        (self.read.len(), self.read.values().map(|facts| facts.lines).sum())
    }
}

/// A counter on standard error, which erases itself.
struct Progress {
    /// When to draw next. Never, if nobody is watching.
    due: Option<Instant>,
    shown: bool,
}

impl Progress {
    fn show(&mut self, done: usize, total: usize) {
        if self.due.is_some_and(|due| due <= Instant::now()) {
            let _ = write!(io::stderr(), "\rScanning {done}/{total} files");
            (self.due, self.shown) = (Some(Instant::now() + PROGRESS_PERIOD), true);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.shown {
            let _ = write!(io::stderr(), "\r{:40}\r", "");
        }
    }
}
