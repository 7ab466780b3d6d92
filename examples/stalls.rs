//! Three ways to stall, for the watchdog to find. See docs/stalls.md.
//!
//! ```sh
//! TOKAIDO_WATCHDOG=100ms cargo run --example stalls --features full,watchdog-stacks
//! ```

use std::sync::Arc;
use std::time::Duration;

use tokaido::runtime::Handle;
use tokaido::sync::Mutex;
use tokaido::task::Builder;
use tokaido::time::sleep;

const SHORT: Duration = Duration::from_millis(10);
const LONG: Duration = Duration::from_millis(300);

/// Blocks its worker.
async fn checksum() {
    std::thread::sleep(LONG);
}

/// Waits inside a poll.
async fn bridge() {
    Handle::current().block_on(sleep(LONG));
}

/// Stops polling `first`, which stays at the front of the line, and then queues behind it.
async fn refresh(cache: Arc<Mutex<()>>) {
    let mut first = std::pin::pin!(cache.lock());
    tokaido::select! {
        _ = &mut first => {}
        () = sleep(SHORT) => drop(cache.lock().await),
    }
}

#[tokaido::main]
async fn main() -> std::io::Result<()> {
    Builder::new().name("checksum").spawn(checksum())?.await?;
    Builder::new().name("bridge").spawn(bridge())?.await?;

    let cache = Arc::new(Mutex::new(()));
    let guard = cache.lock().await;
    Builder::new().name("refresh").spawn(refresh(cache.clone()))?;
    sleep(LONG).await;
    drop(guard);
    tokaido::spawn(cache.lock_owned());
    sleep(LONG).await;

    println!("{}", tokaido::diagnostics::tasks());
    Ok(())
}
