//! `calls PART` uses one part of tokio's API, for `scripts/syscalls.py` to trace on both runtimes.
//!
//! Each part is traced alone, so that a call which tokio makes for one does not hide ours in another.
//! It works in the current folder, which has a `file` that was read before, and a `fifo`.

use std::io::Result;
use std::process::Stdio;
use std::time::Duration;

use tokio::fs::{self, File};
use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UdpSocket, UnixStream};
use tokio::process::Command;
use tokio::runtime::Builder;
use tokio::time::sleep;

fn main() -> Result<()> {
    let part = std::env::args().nth(1).unwrap_or_default();
    // The trace counts from this call on.
    std::hint::black_box(std::os::unix::process::parent_id());
    let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    runtime.block_on(runtime.spawn(async move {
        match part.as_str() {
            "timers" => timers().await,
            "sockets" => sockets().await,
            "copy" => copy().await,
            "files" => files().await,
            "paths" => paths().await,
            "fifo" => fifo().await,
            "stdio" => stdio().await,
            "children" => children().await,
            _ => harness::fail(&format!("no part is called `{part}`")),
        }
    }))?
}

async fn timers() -> Result<()> {
    sleep(Duration::from_micros(300)).await;
    // A worker that blocks has another take over.
    tokio::spawn(sleep(Duration::from_millis(2)));
    std::thread::sleep(Duration::from_millis(20));
    tokio::task::spawn_blocking(|| ()).await?;
    Ok(())
}

async fn tcp_pair() -> Result<(TcpStream, TcpStream)> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let near = TcpStream::connect(listener.local_addr()?).await?;
    Ok((near, listener.accept().await?.0))
}

async fn sockets() -> Result<()> {
    let (mut near, mut far) = tcp_pair().await?;
    tokio::try_join!(far.read_u8(), near.write_u8(1))?;
    let (mut near, mut far) = UnixStream::pair()?;
    tokio::try_join!(far.read_u8(), near.write_u8(1))?;
    let socket = UdpSocket::bind("127.0.0.1:0").await?;
    socket.send_to(b"x", socket.local_addr()?).await?;
    socket.recv_from(&mut [0]).await.map(drop)
}

async fn copy() -> Result<()> {
    let ((mut source, mut from), (mut to, mut sink)) = (tcp_pair().await?, tcp_pair().await?);
    tokio::try_join!(
        async move { source.write_all(&vec![1; 4 << 20]).await },
        async move { io::copy(&mut from, &mut to).await },
        async move { sink.read_to_end(&mut Vec::new()).await },
    )
    .map(drop)
}

async fn files() -> Result<()> {
    for _ in 0..4 {
        File::open("file").await?.read_exact(&mut [0; 100]).await?;
    }
    let mut file = File::open("file").await?;
    for _ in 0..4 {
        file.read_exact(&mut [0; 100]).await?;
    }
    File::create("copy").await?.write_all(b"dropped").await?;
    File::open("copy").await.map(drop)
}

async fn paths() -> Result<()> {
    for _ in 0..2 {
        fs::metadata("file").await?;
    }
    Ok(())
}

async fn fifo() -> Result<()> {
    let mut fifo = File::options().read(true).write(true).open("fifo").await?;
    fifo.write_u8(1).await?;
    fifo.read_u8().await.map(drop)
}

/// Stdin is silent and non-blocking, so the read fails on tokio, and waits on tokaido.
async fn stdio() -> Result<()> {
    drop(tokio::time::timeout(Duration::from_millis(50), io::stdin().read_u8()).await);
    io::stdout().write_all(b"dropped\n").await
}

async fn children() -> Result<()> {
    Command::new("true").stdout(Stdio::piped()).output().await?;
    drop(Command::new("true").spawn()?);
    sleep(Duration::from_millis(50)).await;
    Ok(())
}
