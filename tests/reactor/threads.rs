//! Registering and deregistering while the workers wait, or are busy.

use std::io::Write;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use tokaido::io::{AsyncReadExt, AsyncWriteExt};
use tokaido::net::{TcpListener, TcpStream, UdpSocket};
use tokaido::runtime::{Builder, Runtime};
use tokaido::task::yield_now;

use crate::support::{connection, guarded};

fn workers(count: usize) -> Runtime {
    Builder::new_multi_thread().worker_threads(count).enable_all().build().unwrap()
}

/// Registers a socket from a thread that is no worker, and waits there for its event.
fn receive_on_a_foreign_thread(runtime: &Runtime) {
    let socket = runtime.block_on(UdpSocket::bind("127.0.0.1:0")).unwrap();
    let sender = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        let mut buf = [0; 8];
        let send = async { sender.send_to(b"ping", socket.local_addr()?) };
        let both = futures::future::try_join(socket.recv(&mut buf), send);
        done.send(futures::executor::block_on(both).unwrap()).unwrap();
    });
    assert_eq!(finished.recv_timeout(Duration::from_secs(60)), Ok((4, 4)));
}

#[test]
fn a_registration_reaches_a_worker_that_is_already_waiting() {
    let runtime = workers(1);
    for _ in 0..10 {
        thread::sleep(Duration::from_millis(5));
        receive_on_a_foreign_thread(&runtime);
    }
}

#[test]
fn a_registration_reaches_a_flooded_pool() {
    let runtime = workers(2);
    for _ in 0..1_000 {
        runtime.spawn(async {
            loop {
                yield_now().await;
            }
        });
    }
    for _ in 0..10 {
        receive_on_a_foreign_thread(&runtime);
    }
}

#[test]
fn registering_and_deregistering_do_not_wait_for_a_blocked_worker() {
    let runtime = workers(1);
    let ((started, has_started), (release, released)) = (mpsc::channel(), mpsc::channel());
    let blocker = runtime.spawn(async move {
        started.send(()).unwrap();
        released.recv_timeout(Duration::from_secs(60))
    });
    has_started.recv().unwrap();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let _context = runtime.enter();
    drop(TcpListener::from_std(listener).unwrap());
    release.send(()).unwrap();
    assert_eq!(runtime.block_on(blocker).unwrap(), Ok(()));
}

#[test]
fn a_dropped_listener_frees_its_port_while_a_worker_waits() {
    let runtime = workers(1);
    let mut listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    for _ in 0..20 {
        assert!(futures::FutureExt::now_or_never(listener.accept()).is_none());
        thread::sleep(Duration::from_millis(2));
        drop(listener);
        listener = runtime.block_on(TcpListener::bind(address)).unwrap();
    }
}

#[test]
fn many_readers_of_one_socket_lose_no_byte() {
    const BYTES: usize = 5_000;
    workers(4).block_on(guarded(async {
        let (stream, mut peer) = connection().await;
        let stream = Arc::new(stream);
        let readers: Vec<_> = (0..8).map(|_| tokaido::spawn(count_bytes(stream.clone()))).collect();
        thread::spawn(move || (0..BYTES).for_each(|_| peer.write_all(b"x").unwrap()));
        let counts = futures::future::try_join_all(readers).await.unwrap();
        assert_eq!(counts.iter().sum::<usize>(), BYTES);
    }));
}

async fn count_bytes(stream: Arc<TcpStream>) -> usize {
    let mut total = 0;
    loop {
        stream.readable().await.unwrap();
        match stream.try_read(&mut [0; 4]) {
            Ok(0) => return total,
            Ok(count) => total += count,
            Err(error) => assert_eq!(error.kind(), std::io::ErrorKind::WouldBlock),
        }
    }
}

#[test]
fn connections_that_come_and_go_on_many_workers_lose_no_wake() {
    let runtime = Builder::new_multi_thread()
        .worker_threads(4)
        .max_io_events_per_tick(2)
        .enable_all()
        .build();
    runtime.unwrap().block_on(guarded(async {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokaido::spawn(async move {
            loop {
                let (mut reader, mut writer) = listener.accept().await.unwrap().0.into_split();
                tokaido::spawn(async move { tokaido::io::copy(&mut reader, &mut writer).await });
            }
        });
        let clients = (0..16).map(|_| {
            tokaido::spawn(async move {
                for _ in 0..10 {
                    let mut stream = TcpStream::connect(address).await.unwrap();
                    for round in 0..30 {
                        stream.write_u32(round).await.unwrap();
                        assert_eq!(stream.read_u32().await.unwrap(), round);
                    }
                }
            })
        });
        futures::future::try_join_all(clients).await.unwrap();
    }));
}

/// Each read arms the socket from outside, just as the worker, woken by a spawn, starts a new wait.
#[test]
fn a_wait_that_is_just_starting_misses_no_change_from_another_thread() {
    const ROUNDS: usize = 2_000;
    let runtime = workers(1);
    let (mut stream, mut peer) = runtime.block_on(connection());
    let (done, finished) = mpsc::channel();
    let handle = runtime.handle().clone();
    thread::spawn(move || {
        for round in 0..ROUNDS {
            handle.spawn(async {});
            (0..round % 200 * 10).for_each(|_| std::hint::spin_loop());
            let send = async { peer.write_all(&[7]) };
            let both = futures::future::try_join(stream.read_u8(), send);
            assert_eq!(futures::executor::block_on(both).unwrap().0, 7);
        }
        done.send(()).unwrap();
    });
    assert_eq!(finished.recv_timeout(Duration::from_secs(60)), Ok(()));
}
