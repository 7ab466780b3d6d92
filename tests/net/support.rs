use std::io;
use std::task::Poll;

use tokaido::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokaido::net::{TcpListener, TcpStream};

pub use crate::guard::guarded;

pub const LOOPBACK: &str = "127.0.0.1:0";

/// Polls `future` once, and drops it.
pub async fn poll_once<F: Future>(future: F) -> Poll<F::Output> {
    futures::poll!(std::pin::pin!(future))
}

/// A client and the connection that its server accepted.
pub async fn tcp_pair() -> io::Result<(TcpStream, TcpStream)> {
    let listener = TcpListener::bind(LOOPBACK).await?;
    let client = guarded(TcpStream::connect(listener.local_addr()?)).await?;
    Ok((client, guarded(listener.accept()).await?.0))
}

/// Bytes in which a lost, repeated or moved stretch shows.
pub fn pattern(length: usize) -> Vec<u8> {
    (0..length).map(|index| (index ^ (index >> 8) ^ (index >> 16)) as u8).collect()
}

/// Sends more than the system will buffer, so that both sides have to wait, and checks what arrives.
pub async fn assert_carries_bulk(
    mut writer: impl AsyncWrite + Unpin,
    mut reader: impl AsyncRead + Unpin,
) -> io::Result<()> {
    let sent = pattern(8 << 20);
    let mut received = vec![0; sent.len()];
    guarded(async {
        tokaido::try_join!(writer.write_all(&sent), reader.read_exact(&mut received))
    })
    .await?;
    assert!(received == sent, "the data changed on its way");
    Ok(())
}

#[track_caller]
pub fn kind<T: std::fmt::Debug>(result: io::Result<T>) -> io::ErrorKind {
    result.unwrap_err().kind()
}

/// Repeats a `try_` method, with its wait, until it does not block.
macro_rules! retry {
    ($wait:expr, $attempt:expr) => {
        loop {
            crate::support::guarded($wait).await?;
            match $attempt {
                Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => {}
                result => break result,
            }
        }
    };
}
pub(crate) use retry;
