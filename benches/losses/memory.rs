//! Memory at a peak, after it, and at rest.

use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use harness::process::{allocated_bytes, peak_resident_bytes};
use tokio::runtime::Handle;
use tokio::sync::{RwLock, Semaphore, mpsc};
use tokio::task::{JoinSet, spawn_blocking, yield_now};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::flavour::{join, on_thread, spawn_each};
use crate::measure::{Growth, millis};
use crate::neighbours::*;
use crate::shape::Shape;

pub const ALL: &[Shape] = &[
    shape!(peak_of_a_backlog, Bytes, [Current]),
    shape!(kept_after_a_backlog, Bytes, [Current, Two]),
    shape!(kept_by_idle_mailboxes, Bytes, [Current]),
    shape!(kept_after_a_spike_of_tasks, Bytes, [Current, Local, Two]),
    shape!(kept_after_a_spike_of_yielders, Bytes, [Current, Two]),
    shape!(kept_after_an_outside_flood, Bytes, [Two]),
    shape!(kept_after_a_full_join_set, Bytes, [Two]),
    shape!(kept_after_a_queue_for_permits, Bytes, [Two]),
    shape!(kept_after_blocking_jobs, Bytes, [Two]),
    shape!(kept_by_cancelled_timeouts, Bytes, [Current, Two]),
    shape!(kept_by_contended_rwlocks, Bytes, [Two]),
    shape!(kept_by_idle_connections, Bytes, [Two]),
    shape!(kept_by_idle_proxied_connections, Bytes, [Two]),
    shape!(kept_after_connections_close, Bytes, [Two]),
];

const HOUR: Duration = Duration::from_secs(3_600);

/// Starts to count, once some tasks and timers exist that outlast the peak.
async fn baseline() -> Growth {
    spawn_each(300, |_| sleep(HOUR));
    sleep(millis(5)).await;
    Growth::of(allocated_bytes)
}

/// What is still allocated after a moment of rest.
async fn kept(growth: Growth) -> f64 {
    sleep(millis(15)).await;
    growth.now()
}

type Record = [u64; 12];

/// The consumer falls far behind, and records keep coming while it catches up.
async fn backlog() -> (mpsc::UnboundedSender<Record>, mpsc::UnboundedReceiver<Record>) {
    let (records, mut queue) = mpsc::unbounded_channel();
    (0..200_000).for_each(|index| records.send([index; 12]).unwrap());
    for index in 0..150_000 {
        queue.recv().await;
        records.send([index; 12]).unwrap();
    }
    while !queue.is_empty() {
        queue.recv().await;
    }
    (records, queue)
}

async fn peak_of_a_backlog() -> f64 {
    let peak = Growth::of(peak_resident_bytes);
    backlog().await;
    peak.now()
}

async fn kept_after_a_backlog() -> f64 {
    let growth = baseline().await;
    let _channel = backlog().await;
    kept(growth).await
}

async fn kept_by_idle_mailboxes() -> f64 {
    let (growth, mut mailboxes) = (baseline().await, Vec::new());
    for _ in 0..1_000 {
        let (sender, mut receiver) = mpsc::channel::<Record>(256);
        while sender.try_send([0; 12]).is_ok() {}
        while receiver.try_recv().is_ok() {}
        mailboxes.push((sender, receiver));
    }
    kept(growth).await
}

async fn kept_after_a_spike_of_tasks() -> f64 {
    let (growth, end) = (baseline().await, Instant::now() + millis(50));
    join(spawn_each(40_000, |_| sleep_until(end))).await;
    kept(growth).await
}

async fn kept_after_a_spike_of_yielders() -> f64 {
    let growth = baseline().await;
    join(spawn_each(40_000, |_| crunch(3, Duration::ZERO))).await;
    kept(growth).await
}

async fn kept_after_an_outside_flood() -> f64 {
    let (growth, runtime) = (baseline().await, Handle::current());
    let submit =
        move || (0..40_000).map(|_| runtime.spawn(crunch(1, Duration::from_micros(2)))).collect();
    join(on_thread(submit).await).await;
    kept(growth).await
}

async fn kept_after_a_full_join_set() -> f64 {
    let (growth, mut set) = (baseline().await, JoinSet::new());
    set.spawn(sleep(HOUR));
    (0..40_000).for_each(|_| _ = set.spawn(yield_now()));
    while set.len() > 1 {
        set.join_next().await;
    }
    kept(growth).await
}

async fn kept_after_a_queue_for_permits() -> f64 {
    static POOL: Semaphore = Semaphore::const_new(0);
    let growth = baseline().await;
    let queue = spawn_each(30_000, |_| async { drop(POOL.acquire().await) });
    sleep(millis(20)).await;
    POOL.add_permits(4);
    join(queue).await;
    kept(growth).await
}

async fn kept_after_blocking_jobs() -> f64 {
    let growth = baseline().await;
    join((0..10_000).map(|_| spawn_blocking(|| compute(Duration::from_micros(4)))).collect()).await;
    kept(growth).await
}

async fn kept_by_cancelled_timeouts() -> f64 {
    let growth = baseline().await;
    join(spawn_each(50, |_| async {
        for _ in 0..1_500 {
            timeout(HOUR, yield_now()).await.unwrap();
        }
    }))
    .await;
    kept(growth).await
}

/// The rows of a table, each of which two threads have read at the same time.
async fn kept_by_contended_rwlocks() -> f64 {
    let growth = baseline().await;
    let rows: Arc<[_]> = (0..200).map(RwLock::new).collect();
    let (shared, runtime, arrivals) = (rows.clone(), Handle::current(), AtomicUsize::new(0));
    on_thread(move || {
        let scan = || {
            runtime.block_on(async {
                for (index, row) in shared.iter().enumerate() {
                    // A barrier that sleeps would let one thread finish before the other has woken.
                    arrivals.fetch_add(1, Ordering::Relaxed);
                    while arrivals.load(Ordering::Relaxed) < 2 * (index + 1) {
                        thread::yield_now();
                    }
                    for _ in 0..4_000 {
                        black_box(*row.read().await);
                    }
                }
            })
        };
        thread::scope(|scope| {
            scope.spawn(scan);
            scan();
        })
    })
    .await;
    kept(growth).await
}

async fn kept_by_idle_connections() -> f64 {
    let (server, growth) = (echo_server().await, baseline().await);
    let _open = idle_connections(server, 500).await;
    kept(growth).await
}

async fn kept_by_idle_proxied_connections() -> f64 {
    let growth = baseline().await;
    let _open = proxied_downloads(60).await;
    kept(growth).await
}

async fn kept_after_connections_close() -> f64 {
    let (server, growth) = (echo_server().await, baseline().await);
    let mut streams = idle_connections(server, 600).await;
    let _newest = streams.pop();
    drop(streams);
    kept(growth).await
}
