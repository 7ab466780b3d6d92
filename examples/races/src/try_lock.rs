//! `try_lock` is trusted to succeed, though another task holds the lock across an await.

use std::sync::Arc;

use tokio::sync::{Mutex, mpsc};

use super::support::Job;

async fn count(hits: Arc<Mutex<u32>>) {
    if let Ok(mut hits) = hits.try_lock() {
        *hits += 1;
    }
}

async fn count_mended(hits: Arc<Mutex<u32>>) {
    *hits.lock().await += 1;
}

async fn export(hits: Arc<Mutex<u32>>, reports: mpsc::Sender<u32>) {
    let hits = hits.lock().await;
    reports.send(*hits).await.unwrap();
}

async fn check<F: Job>(count: fn(Arc<Mutex<u32>>) -> F) {
    let hits = Arc::new(Mutex::new(0));
    let (reports, _reported) = mpsc::channel(1);
    let exporter = tokio::spawn(export(hits.clone(), reports));
    let counter = tokio::spawn(count(hits.clone()));
    tokio::try_join!(exporter, counter).unwrap();
    assert_eq!(*hits.lock().await, 1, "a hit is not counted");
}

#[tokio::test]
pub async fn buggy() {
    check(count).await;
}

#[tokio::test]
pub async fn mended() {
    check(count_mended).await;
}
