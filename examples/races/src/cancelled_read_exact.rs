//! `select!` drops a `read_exact` that has half of a frame, and those bytes are gone.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::mpsc::{self, Receiver};

use super::support::{Job, connection};

async fn serve(mut socket: TcpStream, mut pings: Receiver<()>) -> Vec<[u8; 4]> {
    let mut frames = Vec::new();
    loop {
        let mut frame = [0; 4];
        tokio::select! {
            read = socket.read_exact(&mut frame) => match read {
                Ok(_) => frames.push(frame),
                Err(_) => return frames,
            },
            Some(()) = pings.recv() => {}
        }
    }
}

async fn serve_mended(mut socket: TcpStream, mut pings: Receiver<()>) -> Vec<[u8; 4]> {
    let (mut frames, mut frame, mut filled) = (Vec::new(), [0; 4], 0);
    loop {
        tokio::select! {
            read = socket.read(&mut frame[filled..]) => match read {
                Ok(0) | Err(_) => return frames,
                Ok(count) => filled += count,
            },
            Some(()) = pings.recv() => {}
        }
        if filled == frame.len() {
            frames.push(frame);
            filled = 0;
        }
    }
}

async fn check<F: Job<Vec<[u8; 4]>>>(serve: fn(TcpStream, Receiver<()>) -> F) {
    let (mut client, socket) = connection().await;
    let (ping, pings) = mpsc::channel(4);
    let server = tokio::spawn(serve(socket, pings));
    let frames = [*b"HELO", *b"MAIL", *b"DATA", *b"QUIT"];
    for frame in frames {
        client.write_all(&frame).await.unwrap();
        ping.send(()).await.unwrap();
    }
    drop(client);
    assert_eq!(server.await.unwrap(), frames, "a frame is torn");
}

#[tokio::test]
pub async fn buggy() {
    check(serve).await;
}

#[tokio::test]
pub async fn mended() {
    check(serve_mended).await;
}
