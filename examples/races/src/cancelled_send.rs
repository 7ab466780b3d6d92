//! `select!` drops a `send`, and the item in it.

use tokio::sync::{mpsc, watch};

use super::support::Job;

async fn forward(items: Vec<u32>, outbox: mpsc::Sender<u32>, mut settings: watch::Receiver<()>) {
    for item in items {
        tokio::select! {
            sent = outbox.send(item) => sent.unwrap(),
            Ok(()) = settings.changed() => {}
        }
    }
}

async fn forward_mended(
    items: Vec<u32>,
    outbox: mpsc::Sender<u32>,
    mut settings: watch::Receiver<()>,
) {
    for item in items {
        let room = loop {
            tokio::select! {
                room = outbox.reserve() => break room.unwrap(),
                Ok(()) = settings.changed() => {}
            }
        };
        room.send(item);
    }
}

async fn check<F: Job>(forward: fn(Vec<u32>, mpsc::Sender<u32>, watch::Receiver<()>) -> F) {
    let (outbox, mut forwarded) = mpsc::channel(8);
    let (reload, settings) = watch::channel(());
    tokio::spawn(forward(vec![1, 2, 3], outbox, settings));
    tokio::spawn(async move { reload.send_replace(()) });
    let mut items = Vec::new();
    while let Some(item) = forwarded.recv().await {
        items.push(item);
    }
    assert_eq!(items, [1, 2, 3], "an item is lost");
}

#[tokio::test]
pub async fn buggy() {
    check(forward).await;
}

#[tokio::test]
pub async fn mended() {
    check(forward_mended).await;
}
