//! The servers that need nothing but tokio's API.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::broadcast;

async fn accept<F>(listener: TcpListener, handler: impl Fn(TcpStream) -> F) -> io::Result<()>
where
    F: Future<Output = io::Result<()>> + Send + 'static,
{
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        tokio::spawn(handler(stream));
    }
}

/// A client first sends the port of the loopback that it wants to reach.
pub async fn proxy(listener: TcpListener) -> io::Result<()> {
    accept(listener, |mut client| async move {
        let mut origin =
            TcpStream::connect((Ipv4Addr::LOCALHOST, client.read_u16().await?)).await?;
        origin.set_nodelay(true)?;
        copy_bidirectional(&mut client, &mut origin).await.map(drop)
    })
    .await
}

/// Greets each member with an empty line, and sends each line that one writes to all.
pub async fn chat(listener: TcpListener) -> io::Result<()> {
    let room = broadcast::Sender::<Arc<str>>::new(64);
    accept(listener, |mut stream| {
        let (room, mut messages) = (room.clone(), room.subscribe());
        async move {
            let (reader, mut writer) = stream.split();
            let mut lines = BufReader::new(reader).lines();
            writer.write_all(b"\n").await?;
            loop {
                tokio::select! {
                    line = lines.next_line() => match line? {
                        Some(line) => _ = room.send((line + "\n").into()),
                        None => return Ok(()),
                    },
                    message = messages.recv() => {
                        writer.write_all(message.map_err(io::Error::other)?.as_bytes()).await?;
                    }
                }
            }
        }
    })
    .await
}

pub async fn echo(listener: TcpListener) -> io::Result<()> {
    accept(listener, |mut stream| async move {
        let mut buffer = vec![0; 4096];
        while let length @ 1.. = stream.read(&mut buffer).await? {
            stream.write_all(&buffer[..length]).await?;
        }
        Ok(())
    })
    .await
}
