use std::future::{poll_fn, ready};
use std::hint::black_box;
use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::{Duration, Instant};

use harness::{Session, Workload, quantile};
use tokio::runtime::Runtime;
use tokio::time::{sleep, timeout};

use crate::common::{Workloads, in_task, share};

pub const ALL: Workloads = &[
    Workload::repeated("timeout_ready", timeout_ready),
    Workload::repeated("timer_cancel", timer_cancel),
    Workload::repeated("sleep_lateness", sleep_lateness),
];

fn timeout_ready(runtime: &Runtime, session: Session) {
    let guard_ready_futures = |times| async move {
        for n in 0..times {
            black_box(timeout(Duration::from_secs(1), ready(black_box(n))).await.unwrap());
        }
    };
    session.time(|operations| share(runtime, 1, operations, guard_ready_futures));
}

async fn arm(mut timer: Pin<&mut impl Future>) {
    assert!(poll_fn(|cx| Poll::Ready(timer.as_mut().poll(cx))).await.is_pending());
}

/// Each step of scale beyond the first also adds 10,000 timers that stay armed.
fn timer_cancel(runtime: &Runtime, session: Session) {
    let tasks = 4 * session.scale;
    let standing = 10_000 * (session.scale as u64 - 1);
    let _standing = in_task(runtime, async move {
        let mut timers = Vec::new();
        for n in 0..standing {
            let mut timer = Box::pin(sleep(Duration::from_millis(600_000 + n * 7_919 % 600_000)));
            arm(timer.as_mut()).await;
            timers.push(timer);
        }
        timers
    });
    let arm_and_cancel = |times| async move {
        for _ in 0..times {
            arm(pin!(sleep(Duration::from_secs(10)))).await;
        }
    };
    session.time(|operations| share(runtime, tasks, operations, arm_and_cancel));
}

/// The figure is the median of how much longer than 1 ms the sleeps took.
fn sleep_lateness(runtime: &Runtime, session: Session) {
    const NAP: Duration = Duration::from_millis(1);

    let nap = |times| async move {
        let mut lateness = Vec::new();
        for _ in 0..times {
            let start = Instant::now();
            sleep(NAP).await;
            let late = start.elapsed().checked_sub(NAP).expect("a sleep never ends early");
            lateness.push(late.as_nanos() as f64);
        }
        quantile(lateness, 0.5)
    };
    session.gauge(|times| in_task(runtime, nap(times)));
}
