//! ttrpc's client stopped reading at a socket error and told none of its pending calls, which then
//! waited for ever. <https://github.com/containerd/ttrpc-rust/pull/135>

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::OwnedWriteHalf;
use tokio::sync::oneshot;

/// `None` once the connection is known to have ended.
type Pending = Arc<Mutex<Option<HashMap<u32, oneshot::Sender<u32>>>>>;

struct Client {
    writer: OwnedWriteHalf,
    pending: Pending,
}

impl Client {
    fn new(stream: TcpStream, is_mended: bool) -> Self {
        let (mut reader, writer) = stream.into_split();
        let pending = Arc::new(Mutex::new(Some(HashMap::new())));
        let calls: Pending = pending.clone();
        tokio::spawn(async move {
            while let Ok(frame) = reader.read_u64().await {
                let id = (frame >> 32) as u32;
                if let Some(caller) = calls.lock().unwrap().as_mut().and_then(|it| it.remove(&id)) {
                    _ = caller.send(frame as u32);
                }
            }
            if is_mended {
                *calls.lock().unwrap() = None;
            }
        });
        Self { writer, pending }
    }

    async fn call(&mut self, id: u32) -> io::Result<u32> {
        let (caller, reply) = oneshot::channel();
        self.pending
            .lock()
            .unwrap()
            .as_mut()
            .ok_or(io::ErrorKind::ConnectionReset)?
            .insert(id, caller);
        self.writer.write_u32(id).await?;
        reply.await.map_err(|_| io::ErrorKind::ConnectionReset.into())
    }
}

async fn serve(mut stream: TcpStream) -> io::Result<()> {
    loop {
        let id = u64::from(stream.read_u32().await?);
        stream.write_u64((id << 32) | (id * 2)).await?;
    }
}

async fn calls_are_answered(is_mended: bool) {
    let (stream, server) = super::connection().await;
    tokio::spawn(serve(server));
    let mut client = Client::new(stream, is_mended);
    for id in 1..=3 {
        assert_eq!(client.call(id).await.unwrap(), id * 2);
    }
}

#[tokio::test]
pub async fn buggy() {
    calls_are_answered(false).await;
}

#[tokio::test]
pub async fn mended() {
    calls_are_answered(true).await;
}
