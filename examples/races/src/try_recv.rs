//! A channel that is empty for now is taken to be finished.

use tokio::sync::mpsc::{self, Receiver};

use super::support::Job;

async fn total(mut prices: Receiver<u32>) -> u32 {
    let mut total = prices.recv().await.unwrap_or(0);
    while let Ok(price) = prices.try_recv() {
        total += price;
    }
    total
}

async fn total_mended(mut prices: Receiver<u32>) -> u32 {
    let mut total = 0;
    while let Some(price) = prices.recv().await {
        total += price;
    }
    total
}

async fn check<F: Job<u32>>(total: fn(Receiver<u32>) -> F) {
    let (basket, prices) = mpsc::channel(8);
    tokio::spawn(async move {
        for price in [1, 2, 3] {
            _ = basket.send(price).await;
        }
    });
    assert_eq!(total(prices).await, 6, "a price is left out");
}

#[tokio::test]
pub async fn buggy() {
    check(total).await;
}

#[tokio::test]
pub async fn mended() {
    check(total_mended).await;
}
