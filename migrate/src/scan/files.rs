//! Reads many files at once, each only once, and shows progress when that takes long.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::facts::Facts;
use super::read::{self, Role};
use crate::progress::Progress;

/// More threads than this gain little.
const MAX_THREADS: usize = 8;

/// A file's canonical path, and how it is brought in.
pub(super) type FileKey = (PathBuf, Role);

pub(super) struct Files {
    read: HashMap<FileKey, Arc<Facts>>,
    progress: Progress,
}

impl Files {
    pub(super) fn new() -> Self {
        Self { read: HashMap::new(), progress: Progress::new() }
    }

    /// The facts of each file, in order. The calling thread needs a stack of `read::STACK_SIZE`.
    ///
    /// It reads each large or deeply nested file itself, so that only one thread needs that much
    /// stack, and only one such file is in memory at a time.
    pub(super) fn read(&mut self, keys: &[&FileKey]) -> Vec<Arc<Facts>> {
        let mut new: Vec<&FileKey> = keys.to_vec();
        new.retain(|key| !self.read.contains_key(key));
        new.sort_by_key(|(path, role)| (path.as_os_str(), *role == Role::Module));
        new.dedup();

        let (next, before) = (AtomicUsize::new(0), self.read.len());
        let take = || {
            let key = *new.get(next.fetch_add(1, Ordering::Relaxed))?;
            Some((key, read::ordinary_file(&key.0, key.1)))
        };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let mut read = Vec::new();
        thread::scope(|scope| {
            let spawn = |_| {
                let builder = thread::Builder::new().stack_size(read::ORDINARY_STACK_SIZE);
                // If the system refuses a thread, the others read its share.
                builder.spawn_scoped(scope, || std::iter::from_fn(take).collect::<Vec<_>>()).ok()
            };
            let threads = cores.min(MAX_THREADS).min(new.len());
            let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
            while let Some(taken) = take() {
                read.push(taken);
                let started = next.load(Ordering::Relaxed).min(new.len());
                let (done, all) = (before + started, before + new.len());
                self.progress.show(format_args!("Scanning {done}/{all} files"));
            }
            for helper in helpers {
                read.extend(helper.join().unwrap_or_else(|p| std::panic::resume_unwind(p)));
            }
        });
        for (key, facts) in read {
            let facts = facts.unwrap_or_else(|| read::file(&key.0, key.1));
            self.read.insert(key.clone(), Arc::new(facts));
        }
        keys.iter().map(|key| Arc::clone(&self.read[key])).collect()
    }

    /// How many files and lines were read.
    pub(super) fn totals(&self) -> (usize, usize) {
        (self.read.len(), self.read.values().map(|facts| facts.lines).sum())
    }
}
