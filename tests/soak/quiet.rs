//! One thing at a time, at the moment when the workers fall asleep.
//!
//! In a busy runtime, the next event makes up for a worker that was not woken. Here none comes.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant};

use fastrand::Rng;
use tokaido::io::{AsyncReadExt, AsyncWriteExt};
use tokaido::runtime::Runtime;
use tokaido::sync::{mpsc, oneshot};
use tokaido::time::sleep;

use crate::monitor::Monitor;
use crate::plan::{Fault, Load};

pub fn run(runtime: &Runtime, load: Load, monitor: &'static Monitor, random: Rng) {
    let (done, is_done) = oneshot::channel();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            disturb(runtime, (load.tasks / 50).min(5000), monitor, random);
            done.send(())
        });
        // This is also what drives a current-thread runtime.
        runtime.block_on(is_done).unwrap();
    });
}

fn disturb(runtime: &Runtime, times: usize, monitor: &Monitor, mut random: Rng) {
    let handle = runtime.handle();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut outside = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (inside, _) = listener.accept().unwrap();
    inside.set_nonblocking(true).unwrap();
    let echo = handle.spawn(async {
        let mut inside = tokaido::net::TcpStream::from_std(inside).unwrap();
        while let Ok(byte) = inside.read_u8().await {
            inside.write_u8(byte).await.unwrap();
        }
    });
    let (requests, mut inbox) = mpsc::channel::<oneshot::Sender<()>>(1);
    let server = handle.spawn(async move {
        while let Some(reply) = inbox.recv().await {
            reply.send(()).unwrap();
        }
    });

    for _ in 0..times {
        let pause = Instant::now() + Duration::from_nanos(random.u64(0..60_000));
        while Instant::now() < pause {}
        let brief = Duration::from_micros(random.u64(1..200));
        match random.u8(0..6) {
            0 => handle.block_on(handle.spawn(async {})).unwrap(),
            1 => handle.block_on(async { sleep(brief).await }),
            2 => handle.block_on(handle.spawn(async move { sleep(brief).await })).unwrap(),
            3 => handle.block_on(handle.spawn_blocking(|| {})).unwrap(),
            4 => {
                let (reply, replied) = oneshot::channel();
                requests.blocking_send(reply).unwrap();
                replied.blocking_recv().unwrap();
            }
            _ => {
                let (sent, mut received) = ([random.u8(..)], [0]);
                outside.write_all(&sent).and_then(|()| outside.read_exact(&mut received)).unwrap();
                assert_eq!(received, sent);
            }
        }
        monitor.advance();
    }
    if monitor.fault == Some(Fault::LostWake) {
        std::mem::forget(requests.clone());
    }
    drop((requests, outside));
    handle.block_on(async { tokaido::try_join!(echo, server) }).unwrap();
}
