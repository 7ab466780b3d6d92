//! A program gives up waiting for a line of input, and returns from `main`.

use std::time::Duration;

use tokio::io::{AsyncReadExt, stdin};

#[tokio::main]
pub async fn main() {
    let read = tokio::time::timeout(Duration::from_millis(50), stdin().read_u8()).await;
    assert!(read.is_err(), "the input must be open and silent");
    println!("main returned, and the process ended");
}
