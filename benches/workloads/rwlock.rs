use std::hint::black_box;
use std::sync::Arc;

use harness::{Session, Workload};
use tokio::runtime::Runtime;
use tokio::sync::RwLock;

use crate::common::{Workloads, share};

pub const ALL: Workloads = &[Workload::repeated("rwlock", read)];

fn read(runtime: &Runtime, session: Session) {
    let tasks = 4 * session.scale;
    let lock = Arc::new(RwLock::new(1_u64));
    let reader = |times| {
        let lock = Arc::clone(&lock);
        async move {
            for _ in 0..times {
                black_box(*lock.read().await);
            }
        }
    };
    session.time(|operations| share(runtime, tasks, operations, reader));
}
