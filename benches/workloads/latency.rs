//! How long urgent work waits behind other work.

use std::hint::black_box;
use std::sync::mpsc as std_mpsc;
use std::thread;
use std::time::{Duration, Instant};

use harness::{Session, Workload, quantile};
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::time::sleep;

use crate::common::{Workloads, in_task};

pub const ALL: Workloads =
    &[Workload::once("blocked_worker", blocked_worker), Workload::once("priority", priority)];

/// One timer's task blocks its worker for 200 ms. The figure is how late the next timer is.
fn blocked_worker(runtime: &Runtime, session: Session) {
    let late = in_task(runtime, async {
        tokio::spawn(async {
            sleep(Duration::from_millis(10)).await;
            thread::sleep(Duration::from_millis(200));
        });
        let (start, nap) = (Instant::now(), Duration::from_millis(20));
        sleep(nap).await;
        start.elapsed() - nap
    });
    session.report(late.as_nanos() as f64);
}

/// Another thread wakes one task among 10,000 busy ones. The figure is the p99 of its wait to run.
fn priority(runtime: &Runtime, session: Session) {
    let busy = 10_000 * session.scale;
    let (wake, mut woken) = mpsc::unbounded_channel::<Instant>();
    let (report, reports) = std_mpsc::channel();
    runtime.block_on(async {
        for _ in 0..busy {
            tokio::spawn(async {
                loop {
                    black_box((0..500_u64).fold(black_box(1_u64), |x, n| x.wrapping_mul(x) ^ n));
                    tokio::task::yield_now().await;
                }
            });
        }
        spawn_urgent(async move {
            while let Some(since) = woken.recv().await {
                report.send(since.elapsed()).unwrap();
            }
        });
    });
    let waker = move || {
        let wait = |_| {
            thread::sleep(Duration::from_micros(500));
            wake.send(Instant::now()).unwrap();
            reports.recv().unwrap().as_nanos() as f64
        };
        // Each wait can take seconds, so the number of them has a limit in time too.
        thread::sleep(Duration::from_millis(100));
        let end = Instant::now() + Duration::from_secs(2);
        (0..500).take_while(|_| Instant::now() < end).map(wait).collect()
    };
    let waits = runtime.block_on(async { tokio::task::spawn_blocking(waker).await.unwrap() });
    session.report(quantile(waits, 0.99));
}

#[cfg(feature = "priorities")]
fn spawn_urgent(future: impl Future<Output = ()> + Send + 'static) {
    tokio::task::Builder::new().priority(tokio::task::Priority::High).spawn(future).unwrap();
}

#[cfg(not(feature = "priorities"))]
fn spawn_urgent(future: impl Future<Output = ()> + Send + 'static) {
    tokio::spawn(future);
}
