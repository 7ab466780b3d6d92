//! The parts that the shapes are put together from: busy tasks, small services, and their clients.

use std::hint::black_box;
use std::io::{Read, Write};
use std::net::{self, SocketAddr};
use std::time::{Duration, Instant};

use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};
use tokio::task::yield_now;
use tokio::time::sleep;

use crate::flavour::{on_thread, spawn, spawn_each};
use crate::measure::{Samples, millis};

pub const MESSAGE: usize = 32;

/// Does a fixed amount of arithmetic, which takes roughly `time`.
#[inline(never)]
pub fn compute(time: Duration) {
    let steps = black_box(time.as_nanos() as u64 / 2);
    black_box((0..steps).fold(1u64, |sum, step| (sum.rotate_left(7) ^ step).wrapping_mul(sum | 1)));
}

/// Computes `slices` times, and yields after each.
pub async fn crunch(slices: usize, slice: Duration) {
    for _ in 0..slices {
        compute(slice);
        yield_now().await;
    }
}

/// Starts tasks that compute and yield for ever, and lets the runtime get used to them.
pub async fn crunchers(count: usize, slice: Duration) {
    spawn_each(count, |_| crunch(usize::MAX, slice));
    sleep(millis(10)).await;
}

/// A task that answers calls.
#[derive(Clone)]
pub struct Actor(mpsc::Sender<oneshot::Sender<()>>);

impl Actor {
    pub fn start(cost: Duration) -> Self {
        let (sender, mut calls) = mpsc::channel::<oneshot::Sender<()>>(32);
        spawn(async move {
            while let Some(caller) = calls.recv().await {
                compute(cost);
                caller.send(()).ok();
            }
        });
        Self(sender)
    }

    pub async fn call(&self, times: usize) {
        for _ in 0..times {
            let (caller, answer) = oneshot::channel();
            self.0.send(caller).await.unwrap();
            answer.await.unwrap();
        }
    }
}

/// Starts pairs of tasks that wake each other for ever, and never yield of their own accord.
pub fn ping_pong(pairs: usize, cost: Duration) {
    spawn_each(pairs, |_| async move { Actor::start(cost).call(usize::MAX).await });
}

/// Starts a server that gives each connection a task.
pub async fn serve<F>(handler: impl Fn(TcpStream) -> F + Send + 'static) -> SocketAddr
where
    F: Future<Output = ()> + Send + 'static,
{
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    spawn(async move {
        loop {
            let (stream, _) = listener.accept().await.unwrap();
            stream.set_nodelay(true).unwrap();
            spawn(handler(stream));
        }
    });
    address
}

/// Starts a server that awaits `work` for each message, and then sends the message back.
pub async fn service<F>(work: impl Fn() -> F + Clone + Send + 'static) -> SocketAddr
where
    F: Future<Output = ()> + Send + 'static,
{
    serve(move |mut stream| {
        let work = work.clone();
        async move {
            let mut buffer = [0; 4 * MESSAGE];
            while let Ok(length @ 1..) = stream.read(&mut buffer).await {
                work().await;
                stream.write_all(&buffer[..length]).await.unwrap();
            }
        }
    })
    .await
}

pub async fn echo_server() -> SocketAddr {
    service(|| async {}).await
}

pub async fn proxy_to(origin: SocketAddr) -> SocketAddr {
    serve(move |mut client| async move {
        copy_bidirectional(&mut client, &mut connect(origin).await).await.ok();
    })
    .await
}

pub async fn connect(server: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(server).await.unwrap();
    stream.set_nodelay(true).unwrap();
    stream
}

pub async fn ask(stream: &mut TcpStream) {
    stream.write_all(&[1; MESSAGE]).await.unwrap();
    stream.read_exact(&mut [0; MESSAGE]).await.unwrap();
}

/// Opens connections, and leaves them idle after one round trip each.
pub async fn idle_connections(server: SocketAddr, count: usize) -> Vec<TcpStream> {
    let mut streams = Vec::with_capacity(count);
    for _ in 0..count {
        let mut stream = connect(server).await;
        ask(&mut stream).await;
        streams.push(stream);
    }
    streams
}

/// Keeps the runtime busy with requests over sockets, each of which costs `cost`.
pub async fn socket_flood(connections: usize, cost: Duration) {
    let server = service(move || async move { compute(cost) }).await;
    for mut stream in idle_connections(server, connections).await {
        spawn(async move {
            loop {
                ask(&mut stream).await;
            }
        });
    }
}

/// A client outside the runtime.
pub struct Client(net::TcpStream);

impl Client {
    pub fn connect(server: SocketAddr) -> Self {
        let stream = net::TcpStream::connect(server).unwrap();
        stream.set_nodelay(true).unwrap();
        Self(stream)
    }

    pub fn send(&mut self) {
        self.0.write_all(&[1; MESSAGE]).unwrap();
    }

    pub fn receive(&mut self) {
        self.0.read_exact(&mut [0; MESSAGE]).unwrap();
    }

    pub fn ask(&mut self) {
        self.send();
        self.receive();
    }
}

/// The latencies that an occasional client of `server` sees.
pub async fn request_latency(server: SocketAddr) -> Samples {
    on_thread(move || {
        let mut client = Client::connect(server);
        client.ask();
        let mut samples = Samples::start();
        while samples.wanted() {
            samples.pause();
            let start = Instant::now();
            client.ask();
            samples.since(start);
        }
        samples
    })
    .await
}

/// How late a task's sleeps end.
pub async fn timer_lateness() -> Samples {
    let mut samples = Samples::start();
    while samples.wanted() {
        let timer = sleep(millis(2));
        let deadline = timer.deadline();
        timer.await;
        samples.since(deadline);
    }
    samples
}

/// Opens connections through a proxy, and leaves them idle after a large download each.
pub async fn proxied_downloads(count: usize) -> Vec<TcpStream> {
    static CONTENTS: [u8; 512 << 10] = [0; 512 << 10];
    let origin = serve(|mut stream| async move {
        stream.write_all(&CONTENTS).await.unwrap();
        stream.read_u8().await.ok();
    });
    let proxy = proxy_to(origin.await).await;
    let (mut streams, mut buffer) = (Vec::new(), vec![0; CONTENTS.len()]);
    for _ in 0..count {
        let mut stream = connect(proxy).await;
        stream.read_exact(&mut buffer).await.unwrap();
        streams.push(stream);
    }
    streams
}
