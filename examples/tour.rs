//! A tour of tasks, timers, locks and files. But for its first `use`, this is a tokio program.
//!
//! ```sh
//! cargo run --features full --example tour
//! ```

// In a project of your own, the manifest does this: `tokio = { package = "tokaido", … }`.
use tokaido as tokio;

use std::error::Error;
use std::sync::Arc;

use tokio::fs;
use tokio::sync::RwLock;
use tokio::time::{Duration, Instant, sleep, timeout};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let sum = tokio::spawn(async { (1..=100).sum::<u32>() }).await?;
    println!("spawn:   a task added up to {sum}");

    let start = Instant::now();
    sleep(Duration::from_millis(1)).await;
    println!("sleep:   1 ms took {:.2?}", start.elapsed());

    match timeout(Duration::from_millis(10), sleep(Duration::from_secs(60))).await {
        Ok(()) => println!("timeout: the minute went by"),
        Err(elapsed) => println!("timeout: gave up on a minute's sleep ({elapsed})"),
    }

    let log = Arc::new(RwLock::new(Vec::new()));
    let mut writers = tokio::task::JoinSet::new();
    for (name, delay) in [("Kyoto", 30), ("Hakone", 20), ("Edo", 10)] {
        let log = Arc::clone(&log);
        writers.spawn(async move {
            sleep(Duration::from_millis(delay)).await;
            log.write().await.push(name);
        });
    }
    writers.join_all().await;
    let route = log.read().await.join(", ");
    println!("RwLock:  three tasks wrote {route}");

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("route.txt");
    fs::write(&path, route).await?;
    println!("fs:      read back {:?}", fs::read_to_string(&path).await?);
    Ok(())
}
