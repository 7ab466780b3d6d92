//! A `watch` keeps only its latest value, so the one that a task waits for can go by unseen.

use tokio::sync::watch::{self, Receiver};
use tokio::task::yield_now;

use super::support::Job;

async fn reaches(mut committed: Receiver<u32>, index: u32) -> bool {
    committed.wait_for(|&committed| committed == index).await.is_ok()
}

async fn reaches_mended(mut committed: Receiver<u32>, index: u32) -> bool {
    committed.wait_for(|&committed| committed >= index).await.is_ok()
}

async fn check<F: Job<bool>>(reaches: fn(Receiver<u32>, u32) -> F) {
    let (commit, committed) = watch::channel(0);
    let client = tokio::spawn(reaches(committed, 2));
    tokio::spawn(async move {
        for index in 1..=3 {
            commit.send_replace(index);
            yield_now().await;
        }
    });
    assert!(client.await.unwrap(), "the commit is never seen");
}

#[tokio::test]
pub async fn buggy() {
    check(reaches).await;
}

#[tokio::test]
pub async fn mended() {
    check(reaches_mended).await;
}
