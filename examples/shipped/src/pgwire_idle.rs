//! pgwire-replication read each message under an idle timeout, which lost the part that had arrived.
//! <https://github.com/vnvo/pgwire-replication/issues/5>

use std::io;
use std::pin::pin;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::ReadHalf;
use tokio::time::timeout;

const IDLE: Duration = Duration::from_secs(10);

async fn read_message(stream: &mut ReadHalf<'_>) -> io::Result<String> {
    let mut header = [0; 2];
    stream.read_exact(&mut header).await?;
    if header[0] != b'd' {
        return Err(io::Error::other("unknown kind of message"));
    }
    let mut payload = vec![0; header[1].into()];
    stream.read_exact(&mut payload).await?;
    String::from_utf8(payload).map_err(io::Error::other)
}

async fn replicate(mut stream: TcpStream, is_mended: bool) -> io::Result<Vec<String>> {
    let (mut reader, mut writer) = stream.split();
    let mut changes = Vec::new();
    while changes.last().is_none_or(|last| last != "COMMIT") {
        if is_mended {
            let mut reading = pin!(read_message(&mut reader));
            loop {
                match timeout(IDLE, &mut reading).await {
                    Ok(message) => break changes.push(message?),
                    Err(_) => writer.write_all(b"r").await?,
                }
            }
        } else {
            match timeout(IDLE, read_message(&mut reader)).await {
                Ok(message) => changes.push(message?),
                Err(_) => writer.write_all(b"r").await?,
            }
        }
    }
    Ok(changes)
}

async fn a_transaction_arrives(is_mended: bool) {
    let (client, mut server) = super::connection().await;
    let replica = tokio::spawn(replicate(client, is_mended));
    let changes = ["BEGIN", "INSERT 1", "COMMIT"];
    for change in changes {
        server.write_all(&[&[b'd', change.len() as u8], change.as_bytes()].concat()).await.unwrap();
    }
    assert_eq!(replica.await.unwrap().unwrap(), changes);
}

#[tokio::test]
pub async fn buggy() {
    a_transaction_arrives(false).await;
}

#[tokio::test]
pub async fn mended() {
    a_transaction_arrives(true).await;
}
