//! One `write` is trusted to take a whole message.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::support::{Job, connection};

async fn reply(mut socket: TcpStream, text: &'static str) {
    let _written = socket.write(text.as_bytes()).await.unwrap();
}

async fn reply_mended(mut socket: TcpStream, text: &'static str) {
    socket.write_all(text.as_bytes()).await.unwrap();
}

async fn check<F: Job>(reply: fn(TcpStream, &'static str) -> F) {
    let (socket, mut client) = connection().await;
    reply(socket, "250 message accepted\n").await;
    let mut received = String::new();
    client.read_to_string(&mut received).await.unwrap();
    assert_eq!(received, "250 message accepted\n", "the reply is cut short");
}

#[tokio::test]
pub async fn buggy() {
    check(reply).await;
}

#[tokio::test]
pub async fn mended() {
    check(reply_mended).await;
}
