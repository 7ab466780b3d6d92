//! A task subscribes to a `broadcast` only once it runs, and misses what was sent before.

use tokio::sync::broadcast::{self, Sender};
use tokio::task::JoinHandle;

use super::support::finishes;

fn first_event(events: Sender<u32>) -> JoinHandle<u32> {
    tokio::spawn(async move { events.subscribe().recv().await.unwrap() })
}

fn first_event_mended(events: Sender<u32>) -> JoinHandle<u32> {
    let mut events = events.subscribe();
    tokio::spawn(async move { events.recv().await.unwrap() })
}

async fn check(first_event: fn(Sender<u32>) -> JoinHandle<u32>) {
    let events = broadcast::Sender::new(8);
    let listener = first_event(events.clone());
    tokio::spawn(async move { events.send(7) });
    assert_eq!(finishes(listener).await.unwrap(), 7);
}

#[tokio::test(start_paused = true)]
pub async fn buggy() {
    check(first_event).await;
}

#[tokio::test(start_paused = true)]
pub async fn mended() {
    check(first_event_mended).await;
}
