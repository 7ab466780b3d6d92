//! A client that owns a runtime goes out of scope in async code.

use tokio::io::AsyncWriteExt;
use tokio::runtime::Runtime;

#[tokio::main]
pub async fn main() {
    let client = Runtime::new().unwrap();
    let write = async { tokio::fs::File::create("log").await?.write_all(b"entry").await };
    client.spawn(write).await.unwrap().unwrap();
    drop(client);

    assert_eq!(std::fs::read("log").unwrap(), b"entry");
    println!("it was dropped, and its last write arrived");
}
