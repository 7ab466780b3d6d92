use std::hint::black_box;

use harness::{Session, Workload};
use tokio::runtime::Runtime;

use crate::common::{Workloads, in_task, share};

pub const ALL: Workloads = &[
    Workload::repeated("spawn", spawn),
    Workload::repeated("spawn_outside", spawn_outside),
    Workload::repeated("yield", yield_now),
    Workload::repeated("cpu_bound", cpu_bound),
];

async fn spawn_and_join(batch: u64, operations: u64) -> u64 {
    let batches = operations.div_ceil(batch);
    let mut tasks = Vec::new();
    for _ in 0..batches {
        tasks.extend((0..batch).map(|n| tokio::spawn(async move { n })));
        for (n, task) in (0..).zip(tasks.drain(..)) {
            assert_eq!(task.await.unwrap(), n);
        }
    }
    batches * batch
}

fn spawn(runtime: &Runtime, session: Session) {
    let batch = 1_000 * session.scale as u64;
    session.time(|operations| in_task(runtime, spawn_and_join(batch, operations)));
}

fn spawn_outside(runtime: &Runtime, session: Session) {
    let batch = 1_000 * session.scale as u64;
    session.time(|operations| runtime.block_on(spawn_and_join(batch, operations)));
}

fn yield_now(runtime: &Runtime, session: Session) {
    let tasks = 200 * session.scale;
    let yielder = |times| async move {
        for _ in 0..times {
            tokio::task::yield_now().await;
        }
    };
    session.time(|operations| share(runtime, tasks, operations, yielder));
}

/// An operation is one task, which computes for about a quarter of a millisecond.
fn cpu_bound(runtime: &Runtime, session: Session) {
    let tasks = 64 * session.scale;
    let compute = |_| async {
        black_box((0..200_000_u64).fold(black_box(1_u64), |x, n| x.wrapping_mul(x) ^ n));
    };
    session.time(|operations| {
        let batches = operations.div_ceil(tasks as u64);
        (0..batches).map(|_| share(runtime, tasks, tasks as u64, compute)).sum()
    });
}
