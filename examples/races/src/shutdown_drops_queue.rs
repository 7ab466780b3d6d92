//! `select!` takes the signal to stop while messages are still queued.

use tokio::sync::{mpsc, oneshot};

use super::support::Job;

async fn store(mut inbox: mpsc::Receiver<u32>, mut stop: oneshot::Receiver<()>) -> Vec<u32> {
    let mut stored = Vec::new();
    loop {
        tokio::select! {
            Some(record) = inbox.recv() => stored.push(record),
            _ = &mut stop => return stored,
        }
    }
}

async fn store_mended(mut inbox: mpsc::Receiver<u32>, mut stop: oneshot::Receiver<()>) -> Vec<u32> {
    let mut stored = Vec::new();
    loop {
        tokio::select! {
            Some(record) = inbox.recv() => stored.push(record),
            _ = &mut stop => break,
        }
    }
    inbox.close();
    while let Some(record) = inbox.recv().await {
        stored.push(record);
    }
    stored
}

async fn check<F: Job<Vec<u32>>>(store: fn(mpsc::Receiver<u32>, oneshot::Receiver<()>) -> F) {
    let (records, inbox) = mpsc::channel(8);
    let (stop, stopped) = oneshot::channel();
    let store = tokio::spawn(store(inbox, stopped));
    for record in 1..=3 {
        records.send(record).await.unwrap();
    }
    tokio::spawn(async move { stop.send(()) });
    assert_eq!(store.await.unwrap(), [1, 2, 3], "a record is lost");
}

#[tokio::test]
pub async fn buggy() {
    check(store).await;
}

#[tokio::test]
pub async fn mended() {
    check(store_mended).await;
}
