//! A program on upstream tokio whose library names tokaido. The two runtimes run side by side.

use std::time::Duration;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut values = pacer::pace(1..=3, Duration::from_millis(2));
    while let Some(value) = values.recv().await {
        println!("{value}");
    }
}
