//! A value is read under one lock and written under the next, so an update between them is lost.

use std::sync::Arc;

use tokio::sync::Mutex;

use super::support::Job;

async fn deposit(account: Arc<Mutex<u32>>, amount: u32) {
    let balance = *account.lock().await;
    *account.lock().await = balance + amount;
}

async fn deposit_mended(account: Arc<Mutex<u32>>, amount: u32) {
    *account.lock().await += amount;
}

async fn check<F: Job>(deposit: fn(Arc<Mutex<u32>>, u32) -> F) {
    let account = Arc::new(Mutex::new(0));
    let first = tokio::spawn(deposit(account.clone(), 10));
    let second = tokio::spawn(deposit(account.clone(), 20));
    tokio::try_join!(first, second).unwrap();
    assert_eq!(*account.lock().await, 30, "a deposit is lost");
}

#[tokio::test]
pub async fn buggy() {
    check(deposit).await;
}

#[tokio::test]
pub async fn mended() {
    check(deposit_mended).await;
}
