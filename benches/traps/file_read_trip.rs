//! A file that is in the page cache is read in small pieces.

use harness::process::{cached_file, switches_of_other_threads};
use tokio::io::AsyncReadExt;

#[tokio::main(flavor = "current_thread")]
pub async fn main() {
    let mut file = tokio::fs::File::from_std(cached_file(1_000 * 4096));
    for _ in 0..1_000 {
        file.read_exact(&mut [0; 4096]).await.unwrap();
    }
    let wakes = switches_of_other_threads();
    let outcome = format!("1,000 reads woke another thread {wakes} times");
    assert!(wakes < 10, "{outcome}");
    println!("{outcome}");
}
