//! Prints the CPU time, in nanoseconds, of one operation of each workload. It is the time of the
//! whole process, so it includes console-subscriber's thread. `scripts/console.py cost` runs it.
//!
//! `cost` has no subscriber. `cost attached` has console-subscriber, and a client in a process of
//! its own (`cost watch`) that takes the updates which the console would.

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::routing::get;
use console_api::instrument::InstrumentRequest;
use console_api::instrument::instrument_client::InstrumentClient;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Builder;
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::task::{JoinSet, yield_now};
use tokio::time::{sleep, timeout};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TASKS: usize = 8;
const PUBLISH_INTERVAL: Duration = Duration::from_millis(50);
const PATIENCE: Duration = Duration::from_secs(30);

/// Runs `count` operations, shared among some tasks.
async fn share<F>(count: usize, part: impl Fn(usize) -> F)
where
    F: Future<Output = ()> + Send + 'static,
{
    (0..TASKS).map(|_| part(count / TASKS)).collect::<JoinSet<_>>().join_all().await;
}

async fn spawns(count: usize) {
    for _ in 0..count {
        tokio::spawn(async {}).await.unwrap();
    }
}

async fn locks(count: usize, mutex: Arc<Mutex<()>>) {
    for _ in 0..count {
        let _guard = mutex.lock().await;
        yield_now().await;
    }
}

async fn calls(count: usize) {
    let (requests, mut inbox) = mpsc::channel::<oneshot::Sender<()>>(1);
    tokio::spawn(async move {
        while let Some(reply) = inbox.recv().await {
            reply.send(()).unwrap();
        }
    });
    for _ in 0..count {
        let (reply, answer) = oneshot::channel();
        requests.send(reply).await.unwrap();
        answer.await.unwrap();
    }
}

async fn timeouts(count: usize) {
    for _ in 0..count {
        timeout(PATIENCE, yield_now()).await.unwrap();
    }
}

async fn requests(count: usize, server: SocketAddr) {
    let mut stream = TcpStream::connect(server).await.unwrap();
    for _ in 0..count {
        stream.write_all(b"GET / HTTP/1.1\r\nhost: here\r\n\r\n").await.unwrap();
        let mut response = Vec::with_capacity(256);
        while !response.ends_with(b"done") {
            assert_ne!(stream.read_buf(&mut response).await.unwrap(), 0);
        }
    }
}

async fn serve() -> Result<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let (address, visits) = (listener.local_addr()?, Arc::new(Mutex::new(0_u64)));
    let handler = async move || {
        *timeout(PATIENCE, visits.lock()).await.unwrap() += 1;
        "done"
    };
    tokio::spawn(axum::serve(listener, Router::new().route("/", get(handler))).into_future());
    Ok(address)
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` outlives the call.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The subscriber drops events that it cannot keep up with, so it gets fewer operations.
async fn measure(is_attached: bool) -> Result<()> {
    let count = if is_attached { 4_000 } else { 200_000 };
    let time = async |name: &str, count: usize, work: &dyn Fn(usize) -> Work| {
        let start = cpu_time();
        share(count, work).await;
        if is_attached {
            sleep(8 * PUBLISH_INTERVAL).await;
        }
        println!("{name}\t{}", (cpu_time() - start).as_nanos() / count as u128);
    };
    let (mutex, server) = (Arc::new(Mutex::new(())), serve().await?);
    time("Spawn and join", count, &|count| Box::pin(spawns(count))).await;
    time("Contended mutex", count, &|count| Box::pin(locks(count, mutex.clone()))).await;
    time("Call over mpsc and oneshot", count, &|count| Box::pin(calls(count))).await;
    time("Timeout around a yield", count, &|count| Box::pin(timeouts(count))).await;
    time("axum request", count.min(20_000), &|count| Box::pin(requests(count, server))).await;
    Ok(())
}

type Work = std::pin::Pin<Box<dyn Future<Output = ()> + Send>>;

/// Starts console-subscriber, and returns once a client has had its first update.
fn attach() -> Result<Child> {
    let address = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let layer = console_subscriber::ConsoleLayer::builder().server_addr(address);
    layer.publish_interval(PUBLISH_INTERVAL).retention(PUBLISH_INTERVAL).init();
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["watch", &format!("http://{address}")]).stdout(Stdio::piped());
    let mut client = command.spawn()?;
    let mut lines = BufReader::new(client.stdout.take().ok_or("no pipe")?).lines();
    lines.next().ok_or("the client did not connect")??;
    Ok(client)
}

async fn watch(url: String) -> Result<()> {
    sleep(2 * PUBLISH_INTERVAL).await;
    let mut client = InstrumentClient::connect(url).await?.max_decoding_message_size(usize::MAX);
    let mut updates = client.watch_updates(InstrumentRequest {}).await?.into_inner();
    updates.message().await?;
    println!("connected");
    while updates.message().await?.is_some() {}
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let runtime = || Builder::new_multi_thread().worker_threads(2).enable_all().build();
    match &arguments[..] {
        [] => runtime()?.block_on(measure(false)),
        [mode] if mode == "attached" => {
            let mut client = attach()?;
            let measured = runtime()?.block_on(measure(true));
            if client.try_wait()?.is_some() {
                return Err("the client left before the end".into());
            }
            client.kill()?;
            measured
        }
        [mode, url] if mode == "watch" => runtime()?.block_on(watch(url.clone())),
        _ => Err("usage: cost [attached]".into()),
    }
}
