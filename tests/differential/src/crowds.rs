//! Many tasks need the blocking pool while it is busy, and there are few descriptors.
//!
//! The pool stays busy until each task has had to wait or has ended. That is the peak, at which
//! the descriptors and the threads are counted.

use std::future::poll_fn;
use std::io::{self, Write};
use std::pin::{Pin, pin};
use std::sync::{Arc, RwLock};

use fastrand::Rng;
use tokio::fs::{self, File};
use tokio::io::AsyncWriteExt;
use tokio::net::UdpSocket;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use crate::ends::tcp;
use crate::setting::Setting;
use crate::{about, digest, length, noise, outcome, same, system};

const FILES: usize = 24;

type Job = Pin<Box<dyn Future<Output = io::Result<(usize, u64)>> + Send>>;

pub fn run(rng: &mut Rng) {
    let (setting, mut rng) = (Setting::among(rng, &[0, 1, 2, 5], &[1, 2, 8]), rng.fork());
    for index in 0..FILES {
        let (mut file, size) =
            (std::fs::File::create(index.to_string()).unwrap(), length(&mut rng, 17));
        file.write_all(&noise(&mut rng, size)).unwrap();
        if rng.u8(..4) > 0 {
            system::evict(&file);
        }
    }
    let (runtime, gate) = (setting.runtime(), Arc::new(RwLock::new(())));
    let jobs = runtime.block_on(jobs(&mut rng));
    // Each thread may have one file open, and the count of threads takes one more.
    system::limit_descriptors(setting.workers + setting.blocking_threads + 12);

    let (closed, (arrival, mut arrivals)) = (gate.write().unwrap(), mpsc::channel::<()>(1));
    for _ in 0..setting.blocking_threads {
        let (gate, arrival) = (Arc::clone(&gate), arrival.clone());
        runtime.spawn_blocking(move || {
            drop(arrival);
            drop(gate.read());
        });
    }
    let spawn = |job| runtime.spawn(first_poll_drops(arrival.clone(), job));
    let tasks: Vec<_> = jobs.into_iter().map(spawn).collect();
    drop(arrival);
    runtime.block_on(async {
        arrivals.recv().await;
        about("descriptors at the peak", system::descriptors());
        same("a socket can be opened", outcome(UdpSocket::bind("127.0.0.1:0").await).map(drop));
        about("threads at the peak", system::threads());
    });
    drop(closed);
    for task in tasks {
        same("a task of the crowd", outcome(runtime.block_on(task).unwrap()));
    }
}

async fn first_poll_drops<T>(token: impl Send, future: impl Future<Output = T>) -> T {
    let (mut token, mut future) = (Some(token), pin!(future));
    poll_fn(|cx| {
        let poll = future.as_mut().poll(cx);
        token = None;
        poll
    })
    .await
}

async fn jobs(rng: &mut Rng) -> Vec<Job> {
    let mut jobs: Vec<Job> = Vec::new();
    for _ in 0..if rng.bool() { rng.usize(..30) } else { 0 } {
        jobs.push(upload(rng).await);
    }
    for index in 0..length(rng, 8) {
        let (name, size) = (rng.usize(..=FILES).to_string(), length(rng, 14));
        let bytes = noise(rng, size);
        jobs.push(match rng.u8(..6) {
            0 => Box::pin(async move { Ok((fs::metadata(name).await?.len() as usize, 0)) }),
            1 => Box::pin(async move {
                let name = format!("written-{index}");
                fs::write(&name, bytes).await?;
                Ok(digest(&fs::read(name).await?))
            }),
            2 => Box::pin(async move { Ok(spawn_blocking(move || digest(&bytes)).await?) }),
            _ => Box::pin(async move { Ok(digest(&fs::read(name).await?)) }),
        });
    }
    rng.shuffle(&mut jobs);
    jobs
}

/// A copy from a socket, where the bytes are waiting already, to a file that is open already.
async fn upload(rng: &mut Rng) -> Job {
    let (name, size) = (format!("upload-{}", rng.u64(..)), rng.usize(..100_000));
    let ((mut client, mut server), mut file) =
        (tcp(Some(150_000)).await, File::create(&name).await.unwrap());
    client.write_all(&noise(rng, size)).await.unwrap();
    client.shutdown().await.unwrap();
    server.readable().await.unwrap();
    Box::pin(async move {
        tokio::io::copy(&mut server, &mut file).await?;
        drop(file);
        Ok(digest(&fs::read(name).await?))
    })
}
