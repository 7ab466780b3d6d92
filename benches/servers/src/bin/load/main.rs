//! `load PROGRAM ADDRESS PID MILLISECONDS THREADS` loads one of the servers, and checks each answer.
//! It prints a line for each figure: its name and its value. Times are in nanoseconds. For the
//! service, `PROGRAM` is a route and its requests a second, such as `/gateway@2000`.
//!
//! It connects and warms up first. All calls have ended each time that it reads the server's CPU
//! clock, so the calls that it counts are exactly those that the server has paid for.

mod arrivals;
mod clients;

use std::net::SocketAddr;
use std::time::{Duration, Instant};
use std::{fs, io};

use arrivals::Visitors;
use clients::{Chat, Client, Exchange, Grpc, Http};
use tokio::runtime::Builder;

#[path = "../../cpu.rs"]
mod cpu;

const WARM_UP: Duration = Duration::from_millis(60);
/// How often each client of the light route asks.
const LIGHT_PERIOD: Duration = Duration::from_millis(8);

struct Load {
    server: SocketAddr,
    pid: libc::pid_t,
    server_clock: libc::clockid_t,
    time: Duration,
}

fn main() -> mini_redis::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [program, address, pid, milliseconds, threads] = &arguments[..] else {
        return Err("usage: load PROGRAM ADDRESS PID MILLISECONDS THREADS".into());
    };
    let (pid, mut server_clock) = (pid.parse()?, 0);
    // SAFETY: `server_clock` is valid for the write.
    if unsafe { libc::clock_getcpuclockid(pid, &mut server_clock) } != 0 {
        return Err(format!("there is no process {pid}").into());
    }
    let time = Duration::from_millis(milliseconds.parse()?);
    let load = Load { server: address.parse()?, pid, server_clock, time };
    let runtime = match threads.parse()? {
        1 => Builder::new_current_thread().enable_all().build(),
        threads => Builder::new_multi_thread().worker_threads(threads).enable_all().build(),
    }?;
    let limit = time + Duration::from_secs(20);
    runtime
        .block_on(async { tokio::time::timeout(limit, load.run(program)).await })
        .map_err(|_| "the server has stopped answering")?
}

impl Load {
    async fn run(&self, program: &str) -> mini_redis::Result<()> {
        if let Some((route, rate)) = program.split_once('@') {
            return Ok(self.at_a_rate(route, rate.parse()?).await?);
        }
        let server = self.server;
        match program {
            "files" => {
                let paths = |client| (0..4).map(move |file| format!("/{}.txt", 4 * client + file));
                self.cpu(several(64, |client| Http::new(server, paths(client), 4096)).await, 1)
                    .await
            }
            "proxy" => {
                let origin = clients::origin().await;
                self.cpu(several(8, |_| Exchange::download(server, origin)).await, 1).await
            }
            "mixed" => self.light_beside_heavy().await,
            "hello" => self.cpu(several(64, |_| Http::hello(server)).await, 1).await,
            "grpc" => {
                let connections = several(16, |_| Grpc::new(server)).await;
                self.cpu(connections.iter().cycle().take(64).cloned().collect(), 1).await
            }
            "redis" => {
                self.cpu(several(50, |client| Exchange::redis(server, client)).await, 2).await
            }
            "chat" => self.cpu(vec![Chat::new(server, 1_000).await], 1_000).await,
            "echo" => self.cpu(several(64, |_| Exchange::echo(server)).await, 1).await,
            _ => return Err(format!("no program is named `{program}`").into()),
        }
        Ok(())
    }

    /// Prints the server's CPU time for each operation, of which a call has `operations`.
    async fn cpu(&self, clients: Vec<impl Client>, operations: usize) {
        let (clients, _) = drive(clients, WARM_UP, Duration::ZERO).await;
        let before = cpu::read(self.server_clock);
        let (_clients, latencies) = drive(clients, self.time, Duration::ZERO).await;
        let used = cpu::read(self.server_clock) - before;
        println!("cpu {}", used.as_nanos() as f64 / (latencies.len() * operations) as f64);
    }

    async fn at_a_rate(&self, route: &str, rate: f64) -> io::Result<()> {
        let visitors = Visitors::new(self.server, route).await;
        visitors.arrive(rate, WARM_UP).await?;
        let (switches_before, cpu_before) = (self.switches()?, cpu::read(self.server_clock));
        let start = Instant::now();
        let latencies = visitors.arrive(rate, self.time).await?;
        let (elapsed, used) = (start.elapsed(), cpu::read(self.server_clock) - cpu_before);
        let (switches, requests) = (self.switches()? - switches_before, latencies.len() as f64);
        println!("cpu {}", used.as_nanos() as f64 / requests);
        println!("p50 {}", percentile(&latencies, 50));
        println!("p99 {}", percentile(&latencies, 99));
        println!("switches {}", switches as f64 / requests);
        println!("rate {}", requests / elapsed.as_secs_f64());
        Ok(())
    }

    /// How often the server's threads have left a core so far, willingly or not.
    fn switches(&self) -> io::Result<u64> {
        let mut total = 0;
        for thread in fs::read_dir(format!("/proc/{}/task", self.pid))? {
            let status = fs::read_to_string(thread?.path().join("status"))?;
            for (_, count) in status.lines().filter_map(|line| line.split_once("ctxt_switches:")) {
                total += count.trim().parse::<u64>().map_err(io::Error::other)?;
            }
        }
        Ok(total)
    }

    async fn light_beside_heavy(&self) {
        let heavy = several(16, |_| Http::new(self.server, ["/heavy".into()], 4)).await;
        let light = several(8, |_| Http::hello(self.server)).await;
        let heavy = async {
            let start = Instant::now();
            let (_, latencies) = drive(heavy, WARM_UP + self.time, Duration::ZERO).await;
            start.elapsed() / latencies.len() as u32
        };
        let light = async {
            let (light, _) = drive(light, WARM_UP, LIGHT_PERIOD).await;
            drive(light, self.time, LIGHT_PERIOD).await.1
        };
        let (per_heavy_answer, latencies) = tokio::join!(heavy, light);
        println!("p90 {}", percentile(&latencies, 90));
        println!("p99 {}", percentile(&latencies, 99));
        println!("heavy {}", per_heavy_answer.as_nanos());
    }
}

async fn several<F: Future>(count: usize, connect: impl Fn(usize) -> F) -> Vec<F::Output> {
    let mut clients = Vec::with_capacity(count);
    for index in 0..count {
        clients.push(connect(index).await);
    }
    clients
}

/// Has each client call again and again for `time`, and returns the sorted latencies.
///
/// With a `period`, a client's calls are due that far apart, so a server that answers sooner is not
/// asked more often for it.
async fn drive<C: Client>(
    clients: Vec<C>,
    time: Duration,
    period: Duration,
) -> (Vec<C>, Vec<Duration>) {
    let (start, count) = (Instant::now(), clients.len() as u32);
    let calls = |(mut client, index): (C, u32)| {
        tokio::spawn(async move {
            let (mut latencies, mut due) = (Vec::new(), start + period * index / count);
            while latencies.is_empty() || start.elapsed() < time {
                if !period.is_zero() {
                    due += period;
                    tokio::time::sleep_until(due.into()).await;
                }
                let sent = Instant::now();
                client.call().await;
                latencies.push(sent.elapsed());
            }
            (client, latencies)
        })
    };
    let tasks: Vec<_> = clients.into_iter().zip(0..).map(calls).collect();
    let (mut clients, mut all) = (Vec::new(), Vec::new());
    for task in tasks {
        let (client, latencies) = task.await.expect("a call failed");
        clients.push(client);
        all.extend(latencies);
    }
    all.sort();
    (clients, all)
}

fn percentile(sorted: &[Duration], percent: usize) -> u128 {
    sorted[(sorted.len() - 1) * percent / 100].as_nanos()
}
