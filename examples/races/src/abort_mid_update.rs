//! A task is aborted between the two halves of an update.

use std::sync::Arc;

use tokio::sync::Mutex;
use tokio::task::yield_now;

use super::support::Job;

struct Jobs {
    queued: Mutex<Vec<u32>>,
    started: Mutex<Vec<u32>>,
}

async fn dispatch(jobs: Arc<Jobs>) {
    loop {
        let Some(job) = jobs.queued.lock().await.pop() else { return };
        jobs.started.lock().await.push(job);
        yield_now().await;
    }
}

async fn dispatch_mended(jobs: Arc<Jobs>) {
    loop {
        let (mut queued, mut started) = (jobs.queued.lock().await, jobs.started.lock().await);
        let Some(job) = queued.pop() else { return };
        started.push(job);
        drop((queued, started));
        yield_now().await;
    }
}

async fn check<F: Job>(dispatch: fn(Arc<Jobs>) -> F) {
    let jobs = Arc::new(Jobs { queued: Mutex::new(vec![1, 2, 3]), started: Mutex::default() });
    let dispatcher = tokio::spawn(dispatch(jobs.clone()));
    yield_now().await;
    dispatcher.abort();
    _ = dispatcher.await;
    let known = jobs.queued.lock().await.len() + jobs.started.lock().await.len();
    assert_eq!(known, 3, "a job has vanished");
}

#[tokio::test]
pub async fn buggy() {
    check(dispatch).await;
}

#[tokio::test]
pub async fn mended() {
    check(dispatch_mended).await;
}
