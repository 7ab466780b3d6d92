//! The kinds of runtime, and how a shape starts its tasks on any of them.

use std::cell::Cell;
use std::thread;

use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, LocalSet};

#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    Current,
    /// A `LocalSet` on a current-thread runtime.
    Local,
    One,
    Two,
    Eight,
    /// A worker for each core of the machine.
    Cores,
}

thread_local! {
    static IN_LOCAL_SET: Cell<bool> = const { Cell::new(false) };
}

impl Flavour {
    pub fn name(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Local => "local",
            Self::One => "1",
            Self::Two => "2",
            Self::Eight => "8",
            Self::Cores => "cores",
        }
    }

    pub fn builder(self) -> Builder {
        let workers = match self {
            Self::Current | Self::Local => return Builder::new_current_thread(),
            Self::One => 1,
            Self::Two => 2,
            Self::Eight => 8,
            Self::Cores => thread::available_parallelism().unwrap().get(),
        };
        let mut builder = Builder::new_multi_thread();
        builder.worker_threads(workers);
        builder
    }

    pub fn start(self) -> Runtime {
        self.builder().enable_all().build().unwrap()
    }

    /// Runs `program` as a task. The tasks that it leaves behind end with the process.
    pub fn run(self, program: impl Future<Output = f64> + Send + 'static) -> f64 {
        let runtime = Box::leak(Box::new(self.start()));
        let main = async { spawn(program).await.unwrap() };
        if self == Self::Local {
            IN_LOCAL_SET.set(true);
            Box::leak(Box::new(LocalSet::new())).block_on(runtime, main)
        } else {
            runtime.block_on(main)
        }
    }
}

/// Spawns on the `LocalSet` if the flavour has one, and on the runtime otherwise.
pub fn spawn<F>(future: F) -> JoinHandle<F::Output>
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    if IN_LOCAL_SET.get() { tokio::task::spawn_local(future) } else { tokio::spawn(future) }
}

/// Spawns a task for each index below `count`.
pub fn spawn_each<F>(count: usize, task: impl FnMut(usize) -> F) -> Vec<JoinHandle<F::Output>>
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    (0..count).map(task).map(spawn).collect()
}

pub async fn join<T>(tasks: Vec<JoinHandle<T>>) {
    for task in tasks {
        task.await.unwrap();
    }
}

/// Runs `job` on a thread that the runtime does not know.
pub async fn on_thread<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    let (result, receiver) = oneshot::channel();
    thread::spawn(move || result.send(job()).ok());
    receiver.await.unwrap()
}
