//! The workloads, in tokio's API. This one source is built on tokaido and on upstream tokio, and
//! the peers build those of its modules that they have the features for.

mod blocking;
mod channels;
mod common;
mod idle_sockets;
mod latency;
mod memory;
mod mpsc;
mod mutex;
mod pipes;
mod quiet;
mod rwlock;
mod tasks;
mod tcp;
mod timers;
mod udp;

use tokio::runtime::{Builder, Runtime};

fn start(workers: usize) -> Runtime {
    match workers {
        0 => Builder::new_current_thread().enable_all().build(),
        _ => Builder::new_multi_thread().worker_threads(workers).enable_all().build(),
    }
    .unwrap()
}

fn main() {
    let groups = [
        tasks::ALL,
        channels::ALL,
        mpsc::ALL,
        mutex::ALL,
        rwlock::ALL,
        timers::ALL,
        tcp::ALL,
        idle_sockets::ALL,
        udp::ALL,
        pipes::ALL,
        blocking::ALL,
        memory::ALL,
        quiet::ALL,
        latency::ALL,
    ];
    harness::run(&groups, start);
}
