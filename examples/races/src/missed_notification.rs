//! A worker finds no work and only then starts to listen, so it misses a notification in between.

use std::sync::Arc;

use tokio::sync::{Mutex, Notify};

use super::support::{Job, finishes};

#[derive(Default)]
struct Queue {
    job: Mutex<Option<u32>>,
    idle_rounds: Mutex<u32>,
    filled: Notify,
}

async fn work(queue: Arc<Queue>) {
    while queue.job.lock().await.take().is_none() {
        *queue.idle_rounds.lock().await += 1;
        queue.filled.notified().await;
    }
}

async fn work_mended(queue: Arc<Queue>) {
    loop {
        let filled = queue.filled.notified();
        if queue.job.lock().await.take().is_some() {
            return;
        }
        *queue.idle_rounds.lock().await += 1;
        filled.await;
    }
}

async fn check<F: Job>(work: fn(Arc<Queue>) -> F) {
    let queue = Arc::new(Queue::default());
    let worker = tokio::spawn(work(queue.clone()));
    tokio::spawn(async move {
        *queue.job.lock().await = Some(7);
        queue.filled.notify_waiters();
    });
    finishes(worker).await.unwrap();
}

#[tokio::test(start_paused = true)]
pub async fn buggy() {
    check(work).await;
}

#[tokio::test(start_paused = true)]
pub async fn mended() {
    check(work_mended).await;
}
