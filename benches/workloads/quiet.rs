//! What a runtime costs when it has little or nothing to do.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use harness::{Session, Workload, process};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::time::{Instant, interval_at, sleep};

use crate::common::{Workloads, in_task};

pub const ALL: Workloads = &[Workload::once("intervals", intervals), Workload::once("idle", idle)];

const SECOND: Duration = Duration::from_secs(1);

/// The figure is the CPU time per tick.
fn intervals(runtime: &Runtime, session: Session) {
    static TICKS: AtomicU64 = AtomicU64::new(0);

    let count = 10_000 * session.scale as u32;
    let figure = in_task(runtime, async move {
        let start = Instant::now() + SECOND / 5;
        for n in 0..count {
            tokio::spawn(async move {
                let mut interval = interval_at(start + SECOND * n / count, SECOND);
                loop {
                    interval.tick().await;
                    TICKS.fetch_add(1, Relaxed);
                }
            });
        }
        sleep(SECOND / 4).await;
        let (cpu, ticks) = (process::cpu_time(), TICKS.load(Relaxed));
        sleep(SECOND).await;
        (process::cpu_time() - cpu).as_nanos() as f64 / (TICKS.load(Relaxed) - ticks) as f64
    });
    session.report(figure);
}

/// The figure is how often the runtime's threads woke in a second, with a listener and a distant
/// timer waiting.
fn idle(runtime: &Runtime, session: Session) {
    in_task(runtime, async {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        tokio::spawn(async move { listener.accept().await });
        tokio::spawn(sleep(3_600 * SECOND));
        tokio::task::spawn_blocking(|| ()).await.unwrap();
        sleep(SECOND / 100).await;
    });
    std::thread::sleep(SECOND / 4);
    let before = process::switches_of_other_threads();
    std::thread::sleep(SECOND);
    session.report((process::switches_of_other_threads() - before) as f64);
}
