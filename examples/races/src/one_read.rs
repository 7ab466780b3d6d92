//! One `read` of a socket is trusted to bring a whole message.

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::support::{Job, connection};

async fn read_request(mut socket: TcpStream) -> String {
    let mut buffer = [0; 1024];
    let count = socket.read(&mut buffer).await.unwrap();
    String::from_utf8_lossy(&buffer[..count]).into_owned()
}

async fn read_request_mended(socket: TcpStream) -> String {
    let mut line = String::new();
    BufReader::new(socket).read_line(&mut line).await.unwrap();
    line
}

async fn check<F: Job<String>>(read_request: fn(TcpStream) -> F) {
    let (mut client, socket) = connection().await;
    client.write_all(b"GET /index.html\n").await.unwrap();
    assert_eq!(read_request(socket).await, "GET /index.html\n", "the request is cut short");
}

#[tokio::test]
pub async fn buggy() {
    check(read_request).await;
}

#[tokio::test]
pub async fn mended() {
    check(read_request_mended).await;
}
