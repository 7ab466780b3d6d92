//! The runtime that a program runs on.

use fastrand::Rng;
use tokio::runtime::{Builder, Runtime};

use crate::{pick, same};

#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// Zero stands for the current thread.
    pub workers: usize,
    pub blocking_threads: usize,
    /// Whether the program is a task, or else the future of `block_on`.
    is_spawned: bool,
}

impl Setting {
    pub fn any(rng: &mut Rng) -> Self {
        Self::among(rng, &[0, 0, 1, 2, 5], &[1, 2, 8, 512])
    }

    pub fn among(rng: &mut Rng, workers: &[usize], blocking_threads: &[usize]) -> Self {
        let (workers, blocking_threads) = (pick(rng, workers), pick(rng, blocking_threads));
        let setting = Self { workers, blocking_threads, is_spawned: rng.bool() };
        same("setting", setting);
        setting
    }

    pub fn builder(self) -> Builder {
        let mut builder = Builder::new_current_thread();
        if self.workers > 0 {
            builder = Builder::new_multi_thread();
            builder.worker_threads(self.workers);
        }
        builder.enable_all().max_blocking_threads(self.blocking_threads);
        builder
    }

    pub fn runtime(self) -> Runtime {
        self.builder().build().unwrap()
    }

    pub fn run(self, program: impl Future<Output = ()> + Send + 'static) {
        self.run_on(&self.runtime(), program);
    }

    pub fn run_on(self, runtime: &Runtime, program: impl Future<Output = ()> + Send + 'static) {
        if self.is_spawned {
            runtime.block_on(runtime.spawn(program)).unwrap();
        } else {
            runtime.block_on(program);
        }
    }
}
