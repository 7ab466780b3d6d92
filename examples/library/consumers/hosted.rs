//! A program with std. Only its manifest decides whether it runs on upstream tokio or on tokaido.

use std::time::{Duration, Instant};

use tokio::runtime::Builder;
use tokio::sync::mpsc::Receiver;

fn main() -> std::io::Result<()> {
    let (start, pause) = (Instant::now(), Duration::from_millis(2));
    Builder::new_current_thread().enable_time().build()?.block_on(async {
        // The library's types are the program's own.
        let mut values: Receiver<u32> = pacer::pace(1..=3, pause);
        while let Some(value) = values.recv().await {
            assert!(start.elapsed() >= value * pause);
            println!("{value}");
        }
    });
    Ok(())
}
