//! A client for each protocol. Each does as little as it can, and panics at a wrong answer.

use std::net::SocketAddr;

use bytes::Bytes;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

const DOWNLOAD: usize = 1 << 20;

pub trait Client: Send + 'static {
    fn call(&mut self) -> impl Future<Output = ()> + Send;
}

async fn connect(server: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(server).await.unwrap();
    stream.set_nodelay(true).unwrap();
    stream
}

/// Sends fixed requests, whose answers are known to the byte.
pub struct Exchange {
    stream: TcpStream,
    script: Vec<(Vec<u8>, Vec<u8>)>,
    buffer: Vec<u8>,
}

impl Exchange {
    async fn new(server: SocketAddr, script: Vec<(Vec<u8>, Vec<u8>)>) -> Self {
        Self { stream: connect(server).await, script, buffer: Vec::new() }
    }

    pub async fn echo(server: SocketAddr) -> Self {
        Self::new(server, vec![(vec![1; 64], vec![1; 64])]).await
    }

    /// A set, and then a get.
    pub async fn redis(server: SocketAddr, client: usize) -> Self {
        let (key, value) = (format!("$6\r\nkey{client:03}\r\n"), "$5\r\nvalue\r\n");
        let set = (format!("*3\r\n$3\r\nSET\r\n{key}{value}").into(), "+OK\r\n".into());
        let get = (format!("*2\r\n$3\r\nGET\r\n{key}").into(), value.into());
        Self::new(server, vec![set, get]).await
    }

    pub async fn download(proxy: SocketAddr, origin: SocketAddr) -> Self {
        let mut client = Self::new(proxy, vec![(vec![1], download())]).await;
        client.stream.write_u16(origin.port()).await.unwrap();
        client
    }
}

impl Client for Exchange {
    async fn call(&mut self) {
        for (request, answer) in &self.script {
            self.stream.write_all(request).await.unwrap();
            self.buffer.resize(answer.len(), 0);
            self.stream.read_exact(&mut self.buffer).await.unwrap();
            assert!(self.buffer == *answer, "a wrong answer");
        }
    }
}

fn download() -> Vec<u8> {
    (0..DOWNLOAD).map(|index| (index % 251) as u8).collect()
}

/// Starts the server behind the proxy, which answers each byte with a download.
pub async fn origin() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, answer) = (listener.local_addr().unwrap(), &*download().leak());
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            stream.set_nodelay(true).unwrap();
            tokio::spawn(async move {
                while stream.read_u8().await.is_ok() && stream.write_all(answer).await.is_ok() {}
            });
        }
    });
    address
}

/// Gets some paths in turn over HTTP/1.1, all with bodies of one length.
pub struct Http {
    stream: TcpStream,
    requests: Vec<String>,
    body: usize,
    buffer: Vec<u8>,
}

impl Http {
    pub async fn new(
        server: SocketAddr,
        paths: impl IntoIterator<Item = String>,
        body: usize,
    ) -> Self {
        let request = |path| format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n");
        let requests = paths.into_iter().map(request).collect();
        Self { stream: connect(server).await, requests, body, buffer: Vec::with_capacity(8192) }
    }

    pub async fn hello(server: SocketAddr) -> Self {
        Self::new(server, ["/".into()], "Hello, World!".len()).await
    }
}

impl Client for Http {
    async fn call(&mut self) {
        self.requests.rotate_left(1);
        self.stream.write_all(self.requests[0].as_bytes()).await.unwrap();
        self.buffer.clear();
        loop {
            assert!(
                self.stream.read_buf(&mut self.buffer).await.unwrap() > 0,
                "the server hung up"
            );
            let Some(head) = self.buffer.windows(4).position(|bytes| bytes == b"\r\n\r\n") else {
                continue;
            };
            assert!(self.buffer.starts_with(b"HTTP/1.1 200"), "{}", self.buffer.escape_ascii());
            if self.buffer.len() >= head + 4 + self.body {
                return assert_eq!(self.buffer.len(), head + 4 + self.body);
            }
        }
    }
}

/// Calls gRPC's health check. Its clones share a connection.
#[derive(Clone)]
pub struct Grpc(h2::client::SendRequest<Bytes>);

impl Grpc {
    pub async fn new(server: SocketAddr) -> Self {
        let (requests, connection) = h2::client::handshake(connect(server).await).await.unwrap();
        tokio::spawn(connection);
        Self(requests)
    }
}

impl Client for Grpc {
    async fn call(&mut self) {
        // A message follows a byte of flags and four of length.
        const EMPTY_REQUEST: &[u8] = &[0, 0, 0, 0, 0];
        const SERVING: &[u8] = &[0, 0, 0, 0, 2, 8, 1];

        let request = http::Request::post("http://localhost/grpc.health.v1.Health/Check")
            .header("content-type", "application/grpc")
            .header("te", "trailers");
        std::future::poll_fn(|context| self.0.poll_ready(context)).await.unwrap();
        let (response, mut body) = self.0.send_request(request.body(()).unwrap(), false).unwrap();
        body.send_data(Bytes::from_static(EMPTY_REQUEST), true).unwrap();

        let (mut body, mut message) = (response.await.unwrap().into_body(), Vec::new());
        while let Some(data) = body.data().await {
            message.extend(data.unwrap());
        }
        assert_eq!(message, SERVING);
        body.flow_control().release_capacity(message.len()).unwrap();
        assert_eq!(body.trailers().await.unwrap().unwrap()["grpc-status"], "0");
    }
}

/// All members of a chat room. In a call, the next one writes a line and all read it.
pub struct Chat(Vec<TcpStream>);

impl Chat {
    pub async fn new(server: SocketAddr, count: usize) -> Self {
        let mut members = Vec::with_capacity(count);
        for _ in 0..count {
            let mut member = connect(server).await;
            assert_eq!(member.read_u8().await.unwrap(), b'\n');
            members.push(member);
        }
        Self(members)
    }
}

impl Client for Chat {
    async fn call(&mut self) {
        const LINE: &[u8] = b"a line of about the length that people write in a chat room\n";
        self.0.rotate_left(1);
        self.0[0].write_all(LINE).await.unwrap();
        // With room to spare, a short read tells the runtime that the socket is empty.
        let mut buffer = [0; 2 * LINE.len()];
        for member in &mut self.0 {
            let length = member.read(&mut buffer).await.unwrap();
            assert_eq!(&buffer[..length], LINE);
        }
    }
}
