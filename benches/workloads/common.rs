//! What the workloads share.

use tokio::runtime::Runtime;

pub type Workloads = &'static [harness::Workload<Runtime>];

/// Runs `future` as a task, which unlike the future of `block_on` is on a worker.
pub fn in_task<T: Send + 'static>(
    runtime: &Runtime,
    future: impl Future<Output = T> + Send + 'static,
) -> T {
    runtime.block_on(async { tokio::spawn(future).await.unwrap() })
}

/// Spawns all the futures, and then collects their outputs.
pub async fn spawn_all<F>(futures: impl IntoIterator<Item = F>) -> Vec<F::Output>
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    let tasks: Vec<_> = futures.into_iter().map(tokio::spawn).collect();
    let mut outputs = Vec::with_capacity(tasks.len());
    for task in tasks {
        outputs.push(task.await.unwrap());
    }
    outputs
}

/// Shares `operations` among `tasks` tasks, and returns how many were done after rounding up.
pub fn share<F>(runtime: &Runtime, tasks: usize, operations: u64, task: impl Fn(u64) -> F) -> u64
where
    F: Future<Output = ()> + Send + 'static,
{
    let each = operations.div_ceil(tasks as u64);
    let futures: Vec<F> = (0..tasks).map(|_| task(each)).collect();
    in_task(runtime, spawn_all(futures));
    each * tasks as u64
}
