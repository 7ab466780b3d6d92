//! An axum server on a free port of the loopback. It prints its address, and serves until killed.

use axum::{Router, routing::get};
use tokio::net::TcpListener;

#[tokio::main(worker_threads = 2)]
async fn main() -> std::io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("{}", listener.local_addr()?);
    axum::serve(listener, Router::new().route("/", get(async || "Hello, World!"))).await
}
