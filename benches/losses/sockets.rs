//! Sockets: new ones, quiet ones, bursts and bulk.

use std::io::Write;
use std::net::{self, SocketAddr};
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UdpSocket;
use tokio::task::yield_now;

use crate::flavour::{join, on_thread, spawn, spawn_each};
use crate::measure::{Samples, Stopwatch, micros};
use crate::neighbours::*;
use crate::shape::Shape;

pub const ALL: &[Shape] = &[
    shape!(one_request_per_connection, Time, [Current, Two]),
    shape!(first_request_of_a_connection, Latency, [Two]),
    shape!(new_connection_beside_ping_pong, Latency, [One]),
    shape!(lookups_on_fresh_udp_sockets, Time, [Current, Two]),
    shape!(datagram_burst_after_singles, Latency, [Current, One]),
    shape!(socket_that_had_many_waiters, Time, [Current]),
    shape!(request_beside_upload, Latency, [Current, One]),
    shape!(request_beside_proxied_upload, Latency, [One]),
    shape!(download_with_backpressure, Cpu, [Two]),
    shape!(small_messages_through_a_proxy, Cpu, [Current, Two]),
    shape!(nearly_idle_server, Cpu, [Current, Local, Two, Eight]),
    shape!(all_clients_at_once, Latency, [Two]),
];

async fn one_request_per_connection() -> f64 {
    let (server, watch) = (echo_server().await, Stopwatch::start());
    join(spawn_each(8, |_| async move {
        for _ in 0..70 {
            ask(&mut connect(server).await).await;
        }
    }))
    .await;
    watch.time()
}

/// The server's first read finds nothing, so it has to wait on a socket that is new to the reactor.
async fn first_request_of_a_connection() -> f64 {
    let server = echo_server().await;
    on_thread(move || {
        let mut samples = Samples::start();
        while samples.wanted() {
            let mut client = Client::connect(server);
            samples.pause();
            let start = Instant::now();
            client.ask();
            samples.since(start);
        }
        samples.median()
    })
    .await
}

async fn new_connection_beside_ping_pong() -> f64 {
    let server = echo_server().await;
    ping_pong(3, micros(10));
    on_thread(move || {
        let mut samples = Samples::start();
        while samples.wanted() {
            samples.pause();
            let start = Instant::now();
            Client::connect(server).ask();
            samples.since(start);
        }
        samples.median()
    })
    .await
}

/// Answers each datagram that is not empty.
fn answer_datagrams(socket: Arc<UdpSocket>) -> SocketAddr {
    let address = socket.local_addr().unwrap();
    spawn(async move {
        let mut buffer = [0; MESSAGE];
        loop {
            if let (length @ 1.., peer) = socket.recv_from(&mut buffer).await.unwrap() {
                socket.send_to(&buffer[..length], peer).await.unwrap();
            }
        }
    });
    address
}

async fn udp_socket() -> Arc<UdpSocket> {
    Arc::new(UdpSocket::bind("127.0.0.1:0").await.unwrap())
}

async fn look_up(socket: &UdpSocket, server: SocketAddr) {
    socket.send_to(b"name", server).await.unwrap();
    socket.recv_from(&mut [0; MESSAGE]).await.unwrap();
}

/// As a resolver does, for a random port each time.
async fn lookups_on_fresh_udp_sockets() -> f64 {
    let (server, watch) = (answer_datagrams(udp_socket().await), Stopwatch::start());
    for _ in 0..1_200 {
        look_up(&*udp_socket().await, server).await;
    }
    watch.time()
}

async fn datagram_burst_after_singles() -> f64 {
    let (server, socket) = (answer_datagrams(udp_socket().await), udp_socket().await);
    ping_pong(3, micros(5));
    let (mut samples, mut singles) = (Samples::start(), (16..23).cycle());
    while samples.wanted() {
        for _ in 0..singles.next().unwrap() {
            look_up(&socket, server).await;
        }
        let start = Instant::now();
        for _ in 0..10 {
            socket.send_to(&[], server).await.unwrap();
        }
        look_up(&socket, server).await;
        samples.since(start);
    }
    samples.median()
}

async fn socket_that_had_many_waiters() -> f64 {
    let (socket, client) = (udp_socket().await, udp_socket().await);
    let waiters = spawn_each(20_000, |_| {
        let socket = socket.clone();
        async move { socket.readable().await.unwrap() }
    });
    // This task is behind them all in the queue.
    spawn(yield_now()).await.unwrap();
    client.send_to(&[], socket.local_addr().unwrap()).await.unwrap();
    join(waiters).await;

    let (server, watch) = (answer_datagrams(socket), Stopwatch::start());
    for _ in 0..2_000 {
        look_up(&client, server).await;
    }
    watch.time()
}

async fn discarding_server() -> SocketAddr {
    serve(|mut stream| async move {
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.ok();
    })
    .await
}

fn upload_for_ever(server: SocketAddr) {
    thread::spawn(move || {
        let (mut stream, chunk) = (net::TcpStream::connect(server).unwrap(), vec![0; 256 << 10]);
        while stream.write_all(&chunk).is_ok() {}
    });
}

async fn request_beside_upload() -> f64 {
    upload_for_ever(discarding_server().await);
    request_latency(echo_server().await).await.median()
}

async fn request_beside_proxied_upload() -> f64 {
    upload_for_ever(proxy_to(discarding_server().await).await);
    request_latency(echo_server().await).await.median()
}

/// The writer fills the socket, so it first has to wait for room long after it began to use it.
async fn download_with_backpressure() -> f64 {
    let server = serve(|mut stream| async move {
        let chunk = vec![0; 64 << 10];
        for _ in 0..600 {
            stream.write_all(&chunk).await.unwrap();
        }
    })
    .await;
    let (mut stream, mut buffer) = (connect(server).await, vec![0; 16 << 10]);
    let watch = Stopwatch::start();
    while stream.read(&mut buffer).await.unwrap() > 0 {
        compute(micros(10));
    }
    watch.cpu()
}

async fn small_messages_through_a_proxy() -> f64 {
    let mut stream = connect(proxy_to(echo_server().await).await).await;
    let watch = Stopwatch::start();
    for _ in 0..1_200 {
        ask(&mut stream).await;
    }
    watch.cpu()
}

async fn nearly_idle_server() -> f64 {
    let server = echo_server().await;
    on_thread(move || {
        let mut clients: Vec<_> = (0..8).map(|_| Client::connect(server)).collect();
        clients.iter_mut().for_each(Client::ask);
        let watch = Stopwatch::start();
        for request in 0..80 {
            thread::sleep(micros(1_000));
            clients[request % 8].ask();
        }
        watch.cpu()
    })
    .await
}

/// A tick of a game: every player sends, and the tick ends with the last answer.
async fn all_clients_at_once() -> f64 {
    let server = service(|| async { compute(micros(10)) }).await;
    on_thread(move || {
        let mut players: Vec<_> = (0..100).map(|_| Client::connect(server)).collect();
        let mut samples = Samples::start();
        while samples.wanted() {
            samples.pause();
            let start = Instant::now();
            players.iter_mut().for_each(Client::send);
            players.iter_mut().for_each(Client::receive);
            samples.since(start);
        }
        samples.median()
    })
    .await
}
