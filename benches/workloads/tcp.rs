use harness::{Session, Workload};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;

use crate::common::{Workloads, in_task, spawn_all};

pub const ALL: Workloads = &[
    Workload::repeated("tcp_echo", |runtime, session| echo(runtime, 1, session)),
    Workload::repeated("tcp_echo_64", |runtime, session| {
        echo(runtime, 64 * session.scale, session)
    }),
];

const MESSAGE: [u8; 64] = [7; 64];

/// Both ends of each connection are tasks of the runtime. An operation is one round trip.
pub fn echo(runtime: &Runtime, connections: usize, session: Session) {
    let mut clients = in_task(runtime, async move {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut clients = Vec::new();
        for _ in 0..connections {
            let client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
            client.set_nodelay(true).unwrap();
            clients.push(client);
            tokio::spawn(serve(listener.accept().await.unwrap().0));
        }
        clients
    });
    session.time(|operations| {
        let each = operations.div_ceil(connections as u64);
        let calls: Vec<_> = clients.drain(..).map(|client| call(client, each)).collect();
        clients = in_task(runtime, spawn_all(calls));
        each * connections as u64
    });
}

async fn serve(mut stream: TcpStream) {
    stream.set_nodelay(true).unwrap();
    let mut buffer = [0; 1024];
    while let Ok(length @ 1..) = stream.read(&mut buffer).await {
        stream.write_all(&buffer[..length]).await.unwrap();
    }
}

async fn call(mut stream: TcpStream, times: u64) -> TcpStream {
    let mut buffer = [0; 1024];
    for _ in 0..times {
        stream.write_all(&MESSAGE).await.unwrap();
        let length = stream.read(&mut buffer).await.unwrap();
        assert_eq!(buffer[..length], MESSAGE);
    }
    stream
}
