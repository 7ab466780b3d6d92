//! Synchronous code calls tokio with no runtime around, and then with one that has no drivers.

use std::sync::mpsc;
use std::time::Duration;

async fn use_every_driver() {
    tokio::time::sleep(Duration::from_millis(1)).await;
    tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    tokio::fs::metadata(".").await.unwrap();
}

pub fn main() {
    let (finish, finished) = mpsc::channel();
    tokio::spawn(async move {
        use_every_driver().await;
        finish.send(()).unwrap();
    });
    finished.recv().unwrap();

    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(use_every_driver());
    println!("spawn, sleep, a socket and fs all worked");
}
