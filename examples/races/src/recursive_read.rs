//! A task takes a read lock that it already holds, and a writer has queued in between.

use std::sync::Arc;

use tokio::sync::RwLock;

use super::support::{Job, finishes};

type Scores = Arc<RwLock<Vec<usize>>>;

async fn count(scores: &Scores) -> usize {
    scores.read().await.len()
}

async fn mean(scores: Scores) -> usize {
    let all = scores.read().await;
    all.iter().sum::<usize>() / count(&scores).await
}

async fn mean_mended(scores: Scores) -> usize {
    let all = scores.read().await;
    all.iter().sum::<usize>() / all.len()
}

async fn check<F: Job<usize>>(mean: fn(Scores) -> F) {
    let scores = Arc::new(RwLock::new(vec![2, 4]));
    let reader = tokio::spawn(mean(scores.clone()));
    tokio::spawn(async move { scores.write().await.push(3) });
    assert_eq!(finishes(reader).await.unwrap(), 3);
}

#[tokio::test(start_paused = true)]
pub async fn buggy() {
    check(mean).await;
}

#[tokio::test(start_paused = true)]
pub async fn mended() {
    check(mean_mended).await;
}
