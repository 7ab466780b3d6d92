//! A read lock is given up for the write lock, and what was learnt under it is trusted still.

use std::sync::Arc;

use tokio::sync::RwLock;

use super::support::Job;

type Room = Arc<RwLock<Vec<&'static str>>>;

async fn leave(room: Room, name: &'static str) {
    let place = room.read().await.iter().position(|&member| member == name);
    if let Some(place) = place {
        room.write().await.remove(place);
    }
}

async fn leave_mended(room: Room, name: &'static str) {
    if room.read().await.contains(&name) {
        room.write().await.retain(|&member| member != name);
    }
}

async fn check<F: Job>(leave: fn(Room, &'static str) -> F) {
    let room = Arc::new(RwLock::new(vec!["ada", "bob", "eve"]));
    let first = tokio::spawn(leave(room.clone(), "ada"));
    let second = tokio::spawn(leave(room.clone(), "bob"));
    tokio::try_join!(first, second).unwrap();
    assert_eq!(*room.read().await, ["eve"], "the wrong member has left");
}

#[tokio::test]
pub async fn buggy() {
    check(leave).await;
}

#[tokio::test]
pub async fn mended() {
    check(leave_mended).await;
}
