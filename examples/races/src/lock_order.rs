//! Two tasks take the same two locks in opposite orders.

use std::sync::Arc;

use tokio::sync::Mutex;

use super::support::{Job, finishes};

type Bank = Arc<[Mutex<u32>; 2]>;

async fn transfer(bank: Bank, from: usize, to: usize) {
    let mut source = bank[from].lock().await;
    let mut target = bank[to].lock().await;
    *source -= 10;
    *target += 10;
}

async fn transfer_mended(bank: Bank, from: usize, to: usize) {
    let mut accounts = [bank[0].lock().await, bank[1].lock().await];
    *accounts[from] -= 10;
    *accounts[to] += 10;
}

async fn check<F: Job>(transfer: fn(Bank, usize, usize) -> F) {
    let bank = Arc::new([Mutex::new(50), Mutex::new(50)]);
    let there = tokio::spawn(transfer(bank.clone(), 0, 1));
    let back = tokio::spawn(transfer(bank.clone(), 1, 0));
    finishes(async { tokio::try_join!(there, back) }).await.unwrap();
    assert_eq!(*bank[0].lock().await, 50);
}

#[tokio::test(start_paused = true)]
pub async fn buggy() {
    check(transfer).await;
}

#[tokio::test(start_paused = true)]
pub async fn mended() {
    check(transfer_mended).await;
}
