//! The results of a `FuturesUnordered` are trusted to come in the order of its futures.

use futures::StreamExt;
use futures::stream::{FuturesOrdered, FuturesUnordered};
use tokio::sync::RwLock;

use super::support::Job;

static SHARDS: [RwLock<u32>; 3] =
    [RwLock::const_new(10), RwLock::const_new(20), RwLock::const_new(30)];

async fn size(shard: usize) -> u32 {
    *SHARDS[shard].read().await
}

async fn sizes() -> Vec<u32> {
    (0..SHARDS.len()).map(size).collect::<FuturesUnordered<_>>().collect().await
}

async fn sizes_mended() -> Vec<u32> {
    (0..SHARDS.len()).map(size).collect::<FuturesOrdered<_>>().collect().await
}

async fn check<F: Job<Vec<u32>>>(sizes: fn() -> F) {
    assert_eq!(sizes().await, [10, 20, 30], "the sizes are mixed up");
}

#[tokio::test]
pub async fn buggy() {
    check(sizes).await;
}

#[tokio::test]
pub async fn mended() {
    check(sizes_mended).await;
}
