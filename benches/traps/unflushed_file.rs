//! A file is written, dropped without a flush, and read back.

use tokio::fs::{self, File};
use tokio::io::AsyncWriteExt;

#[tokio::main]
pub async fn main() {
    let mut stale = 0;
    for n in 0..10_000 {
        let name = n.to_string();
        File::create(&name).await.unwrap().write_all(b"written").await.unwrap();
        if fs::read(&name).await.unwrap() != b"written" {
            stale += 1;
        }
        fs::remove_file(name).await.unwrap();
    }
    let outcome = format!("{stale} of 10,000 reads missed the write");
    assert!(stale == 0, "{outcome}");
    println!("{outcome}");
}
