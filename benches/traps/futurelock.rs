//! A lock is granted to a future that its task no longer polls. Run with `TOKAIDO_WATCHDOG=100ms`.

use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

async fn deadlock() {
    let mutex = Mutex::new(());
    let held = mutex.lock().await;
    let first = mutex.lock();
    tokio::pin!(first);
    tokio::select! {
        _ = &mut first => unreachable!("the lock is held"),
        () = sleep(Duration::from_millis(10)) => {
            drop(held);
            // `first` now owns the lock, and will never be polled to give it back.
            let _second = mutex.lock().await;
        }
    }
}

#[tokio::main]
pub async fn main() {
    timeout(Duration::from_secs(1), tokio::spawn(deadlock())).await.unwrap_err();
}
