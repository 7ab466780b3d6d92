//! iroh-gossip read a message in a branch of `select!`, so a message to send could cancel the read
//! half way. <https://github.com/n0-computer/iroh/pull/2572>

use std::io;
use std::pin::pin;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::timeout;

async fn read_message(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut message = vec![0; stream.read_u8().await?.into()];
    stream.read_exact(&mut message).await?;
    Ok(message)
}

async fn write_message(stream: &mut (impl AsyncWrite + Unpin), message: &[u8]) -> io::Result<()> {
    stream.write_all(&[&[message.len() as u8], message].concat()).await
}

async fn run_connection(
    mut stream: TcpStream,
    mut outbox: mpsc::Receiver<Vec<u8>>,
    inbox: mpsc::UnboundedSender<Vec<u8>>,
    is_mended: bool,
) -> io::Result<()> {
    let (mut reader, mut writer) = stream.split();
    loop {
        if is_mended {
            let mut reading = pin!(read_message(&mut reader));
            loop {
                tokio::select! {
                    Some(message) = outbox.recv() => write_message(&mut writer, &message).await?,
                    message = &mut reading => break drop(inbox.send(message?)),
                }
            }
        } else {
            tokio::select! {
                Some(message) = outbox.recv() => write_message(&mut writer, &message).await?,
                message = read_message(&mut reader) => drop(inbox.send(message?)),
            }
        }
    }
}

async fn messages_cross(is_mended: bool) {
    let (ours, mut peer) = super::connection().await;
    let ((send, outbox), (inbox, mut received)) = (mpsc::channel(4), mpsc::unbounded_channel());
    tokio::spawn(run_connection(ours, outbox, inbox, is_mended));
    for word in ["join", "ping", "quit"] {
        write_message(&mut peer, word.as_bytes()).await.unwrap();
        send.send(b"hello".to_vec()).await.unwrap();
        assert_eq!(read_message(&mut peer).await.unwrap(), b"hello");
        let message = timeout(Duration::from_secs(1), received.recv()).await.unwrap();
        assert_eq!(message.expect("connection closed"), word.as_bytes());
    }
}

#[tokio::test]
pub async fn buggy() {
    messages_cross(false).await;
}

#[tokio::test]
pub async fn mended() {
    messages_cross(true).await;
}
