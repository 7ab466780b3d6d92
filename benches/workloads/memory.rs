use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use harness::{Session, Workload, process};
use tokio::runtime::Runtime;
use tokio::time::sleep;

use crate::common::{Workloads, in_task};

pub const ALL: Workloads = &[Workload::once("memory", memory)];

/// The figure is the growth of resident memory, in bytes per task.
fn memory(runtime: &Runtime, session: Session) {
    const TASKS: u64 = 500_000;
    static STARTED: AtomicU64 = AtomicU64::new(0);

    in_task(runtime, async { sleep(Duration::from_millis(1)).await });
    let before = process::resident_bytes();
    in_task(runtime, async {
        for _ in 0..TASKS {
            tokio::spawn(async {
                STARTED.fetch_add(1, Relaxed);
                sleep(Duration::from_secs(3_600)).await;
            });
        }
        while STARTED.load(Relaxed) < TASKS {
            sleep(Duration::from_millis(1)).await;
        }
    });
    session.report((process::resident_bytes() - before) as f64 / TASKS as f64);
}
