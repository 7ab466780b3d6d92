//! A loop paces itself with sleeps of 1 ms.

use std::time::{Duration, Instant};

#[tokio::main]
pub async fn main() {
    let mut lengths = Vec::new();
    for _ in 0..101 {
        let start = Instant::now();
        tokio::time::sleep(Duration::from_millis(1)).await;
        lengths.push(start.elapsed());
    }
    lengths.sort();
    assert!(lengths[0] >= Duration::from_millis(1), "a sleep ended early");
    let outcome = format!("a 1 ms sleep took {:.2?}", lengths[50]);
    assert!(lengths[50] < Duration::from_micros(1_500), "{outcome}");
    println!("{outcome}");
}
