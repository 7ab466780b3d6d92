//! Each task needs two permits and takes them one by one, so each may hold one and wait for ever.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::support::{Job, finishes};

async fn copy_table(connections: Arc<Semaphore>) {
    let _source = connections.acquire().await.unwrap();
    let _target = connections.acquire().await.unwrap();
}

async fn copy_table_mended(connections: Arc<Semaphore>) {
    let _both = connections.acquire_many(2).await.unwrap();
}

async fn check<F: Job>(copy_table: fn(Arc<Semaphore>) -> F) {
    let connections = Arc::new(Semaphore::new(2));
    let first = tokio::spawn(copy_table(connections.clone()));
    let second = tokio::spawn(copy_table(connections));
    finishes(async { tokio::try_join!(first, second) }).await.unwrap();
}

#[tokio::test(start_paused = true)]
pub async fn buggy() {
    check(copy_table).await;
}

#[tokio::test(start_paused = true)]
pub async fn mended() {
    check(copy_table_mended).await;
}
