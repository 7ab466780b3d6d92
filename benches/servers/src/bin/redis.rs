//! A mini-redis server and one client. It prints the nanoseconds that a set and a get take
//! together, and how many pairs it did in its second.

use std::future::pending;
use std::time::{Duration, Instant};

use tokio::net::TcpListener;

#[tokio::main(worker_threads = 2)]
async fn main() -> mini_redis::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    tokio::spawn(mini_redis::server::run(listener, pending::<()>()));

    let client = tokio::spawn(async move {
        let mut client = mini_redis::client::connect(address).await?;
        let (start, mut pairs) = (Instant::now(), 0);
        while start.elapsed() < Duration::from_secs(1) {
            client.set("key", "value".into()).await?;
            assert_eq!(client.get("key").await?.as_deref(), Some(&b"value"[..]));
            pairs += 1;
        }
        println!("{} {pairs}", start.elapsed().as_nanos() / pairs);
        Ok(())
    });
    client.await?
}
