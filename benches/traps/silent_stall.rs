//! A task blocks its worker, and someone has to find out which. Run with `TOKAIDO_WATCHDOG=100ms`.

use std::time::Duration;

#[tokio::main]
pub async fn main() {
    tokio::spawn(async { std::thread::sleep(Duration::from_millis(500)) }).await.unwrap();
}
