use std::sync::Arc;

use harness::{Session, Workload};
use tokio::runtime::Runtime;
use tokio::sync::Mutex;

use crate::common::{Workloads, share};

pub const ALL: Workloads = &[Workload::repeated("mutex", count)];

fn count(runtime: &Runtime, session: Session) {
    let tasks = 8 * session.scale;
    session.time(|operations| {
        let counter = Arc::new(Mutex::new(0));
        let done = share(runtime, tasks, operations, |times| {
            let counter = Arc::clone(&counter);
            async move {
                for _ in 0..times {
                    *counter.lock().await += 1;
                }
            }
        });
        assert_eq!(*runtime.block_on(counter.lock()), done);
        done
    });
}
