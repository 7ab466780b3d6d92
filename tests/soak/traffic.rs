//! The connections. They are all open at once, and both ends check each frame.
//!
//! A frame is a length, a checksum and that many bytes. The server sends it back.

use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::time::Duration;

use fastrand::Rng;
use tokaido::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokaido::net::{TcpListener, TcpStream};
use tokaido::task::{JoinHandle, JoinSet};
use tokaido::time::{sleep, timeout};

use crate::crowd::run_paced;
use crate::monitor::Monitor;
use crate::plan::{Fault, Load};

const HEADER: usize = 12;

fn checksum(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

fn frame(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_be_bytes()[..], &checksum(body).to_be_bytes(), body].concat()
}

async fn read_body(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let (length, sum) = (stream.read_u32().await?, stream.read_u64().await?);
    let mut body = vec![0; length as usize];
    stream.read_exact(&mut body).await?;
    assert_eq!(checksum(&body), sum, "wrong checksum");
    Ok(body)
}

/// Echoes frames until an empty one. An error is its client's to notice, unless that has gone.
async fn serve(mut stream: TcpStream) -> io::Result<()> {
    loop {
        let body = read_body(&mut stream).await?;
        if body.is_empty() {
            return Ok(());
        }
        stream.write_all(&frame(&body)).await?;
    }
}

/// Has a few frames echoed, and returns the stream and the number of bytes.
async fn talk(mut stream: TcpStream, monitor: &Monitor, mut random: Rng) -> (TcpStream, u64) {
    let mut bytes = 0;
    for _ in 0..random.u8(1..6) {
        sleep(Duration::from_millis(random.u64(0..50))).await;
        monitor.pace().await;
        // Now and then it is more than the sockets hold, so that writes have to wait.
        let longest = if random.u16(0..1000) == 0 { 6 << 20 } else { 2000 };
        let mut body = vec![0; random.usize(1..longest)];
        random.fill(&mut body);
        let mut sent = frame(&body);
        sent[HEADER] ^= u8::from(monitor.fault == Some(Fault::WrongByte));

        let (first, second) = sent.split_at(random.usize(..sent.len()));
        stream.write_all(first).await.unwrap();
        stream.write_all(second).await.unwrap();
        // A wait that is cancelled must not cost the next one its wake-up.
        _ = timeout(Duration::from_micros(random.u64(0..300)), stream.readable()).await;
        assert!(read_body(&mut stream).await.unwrap() == body, "the echo is of another frame");
        bytes += body.len() as u64;
    }
    (stream, bytes)
}

pub struct Traffic {
    clients: Vec<TcpStream>,
    servers: Vec<JoinHandle<io::Result<()>>>,
    abandons: bool,
    monitor: &'static Monitor,
    random: Rng,
}

pub async fn connect(load: Load, monitor: &'static Monitor, random: Rng) -> Traffic {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let servers = tokaido::spawn(async move {
        let mut servers = Vec::new();
        while servers.len() < load.connections {
            let (stream, _) = listener.accept().await.unwrap();
            stream.set_nodelay(true).unwrap();
            servers.push(tokaido::spawn(serve(stream)));
        }
        servers
    });
    let clients = (0..load.connections).map(|_| async move {
        let stream = TcpStream::connect(address).await.unwrap();
        // Otherwise closed connections would keep the machine's ports for a minute.
        stream.set_zero_linger().and(stream.set_nodelay(true)).unwrap();
        stream
    });
    let clients = run_paced(clients, monitor).await;
    Traffic { clients, servers: servers.await.unwrap(), abandons: load.abandons, monitor, random }
}

impl Traffic {
    /// Returns the number of bytes that were echoed.
    pub async fn run(mut self) -> u64 {
        let (monitor, mut clients) = (self.monitor, JoinSet::new());
        for stream in self.clients {
            let (random, stays) = (self.random.fork(), self.abandons && self.random.bool());
            clients.spawn(async move {
                let (mut stream, bytes) = talk(stream, monitor, random).await;
                if stays {
                    tokaido::spawn(async move { stream.read_u8().await });
                } else {
                    stream.write_all(&frame(&[])).await.unwrap();
                    assert_eq!(stream.read(&mut [0]).await.unwrap(), 0, "a byte too many");
                }
                bytes
            });
        }
        let bytes = clients.join_all().await.into_iter().sum();
        if !self.abandons {
            for server in self.servers {
                server.await.unwrap().unwrap();
            }
        }
        bytes
    }
}
