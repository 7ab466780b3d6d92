use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use tokaido::runtime::{Builder, Runtime};

pub use crate::panics::panic_of;

/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub fn single() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

pub fn multi(workers: usize) -> Runtime {
    Builder::new_multi_thread().worker_threads(workers).enable_all().build().unwrap()
}

/// One runtime of each shape that schedules differently.
pub fn each_runtime() -> impl Iterator<Item = Runtime> {
    [0, 1, 2, 5].into_iter().map(|workers| if workers == 0 { single() } else { multi(workers) })
}

#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(ms(1));
    }
}

#[derive(Clone, Default)]
pub struct Counter(Arc<AtomicUsize>);

impl Counter {
    pub fn add(&self) -> usize {
        self.0.fetch_add(1, SeqCst)
    }

    pub fn get(&self) -> usize {
        self.0.load(SeqCst)
    }

    /// Adds one when it is dropped.
    pub fn on_drop(&self) -> impl Send + Sync + use<> {
        let counter = self.clone();
        OnDrop(move || _ = counter.add())
    }
}

pub struct OnDrop<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

/// Keeps `value` for as long as the future lives, which is for ever.
pub async fn hold<T>(value: T) {
    let _value = value;
    std::future::pending::<()>().await;
}

#[cfg(target_os = "linux")]
pub fn threads() -> usize {
    std::fs::read_dir("/proc/self/task").unwrap().count()
}
