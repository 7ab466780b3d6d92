//! Requests that arrive at random, at a fixed mean rate, however soon they are answered.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::time::{self, Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec};
use tokio::io::unix::AsyncFd;
use tokio::task::JoinSet;

use crate::clients::{Client, Http};

/// The connections that are open from the start. More are made when all are busy.
const CONNECTIONS: usize = 32;
/// With this many requests unanswered the next one waits, so an overload shows as a lower rate.
const MOST_UNANSWERED: usize = 256;

/// The clients of one route.
pub struct Visitors {
    server: SocketAddr,
    route: String,
    idle: Mutex<VecDeque<Http>>,
}

impl Visitors {
    pub async fn new(server: SocketAddr, route: &str) -> Arc<Self> {
        let visitors = Self { server, route: route.to_owned(), idle: Mutex::default() };
        for _ in 0..CONNECTIONS {
            visitors.keep(visitors.connect().await);
        }
        Arc::new(visitors)
    }

    /// Sends the requests of `time`, waits for their answers, and returns the sorted latencies.
    pub async fn arrive(self: &Arc<Self>, rate: f64, time: Duration) -> io::Result<Vec<Duration>> {
        let (alarm, start) = (Alarm::new()?, Instant::now());
        let (mut unanswered, mut latencies) = (JoinSet::new(), Vec::new());
        for offset in schedule(rate, time) {
            alarm.wait_until(start + offset).await?;
            while let Some(latency) = unanswered.try_join_next() {
                latencies.push(latency?);
            }
            if unanswered.len() == MOST_UNANSWERED {
                latencies.extend(unanswered.join_next().await.transpose()?);
            }
            unanswered.spawn(Arc::clone(self).visit());
        }
        latencies.extend(unanswered.join_all().await);
        latencies.sort();
        Ok(latencies)
    }

    async fn visit(self: Arc<Self>) -> Duration {
        let start = Instant::now();
        let idle = self.idle.lock().unwrap().pop_front();
        let mut client = match idle {
            Some(client) => client,
            None => self.connect().await,
        };
        client.call().await;
        let latency = start.elapsed();
        self.keep(client);
        latency
    }

    async fn connect(&self) -> Http {
        Http::new(self.server, [self.route.clone()], "Hello, World!".len()).await
    }

    fn keep(&self, client: Http) {
        // The server closes the connection after each answer of this route.
        if self.route != "/connect" {
            self.idle.lock().unwrap().push_back(client);
        }
    }
}

/// When each request is due. Sorted uniform draws are a Poisson process with a known count, and
/// the fixed seed gives each runtime the same one.
fn schedule(rate: f64, time: Duration) -> Vec<Duration> {
    let mut random = fastrand::Rng::with_seed(1);
    let count = (rate * time.as_secs_f64()).ceil() as usize;
    let mut offsets: Vec<_> = (0..count).map(|_| time.mul_f64(random.f64())).collect();
    offsets.sort();
    offsets
}

/// An exact timer. tokio's own would gather each millisecond's requests into a burst.
struct Alarm(AsyncFd<OwnedFd>);

impl Alarm {
    fn new() -> io::Result<Self> {
        let timer = time::timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::CLOEXEC)?;
        Ok(Self(AsyncFd::with_interest(timer, tokio::io::Interest::READABLE)?))
    }

    async fn wait_until(&self, due: Instant) -> io::Result<()> {
        let wait = due.saturating_duration_since(Instant::now());
        if !wait.is_zero() {
            let it_value = Timespec::try_from(wait).map_err(io::Error::other)?;
            let once = Itimerspec { it_interval: Timespec::default(), it_value };
            // Setting the timer also empties it, so it is never read.
            time::timerfd_settime(self.0.get_ref(), TimerfdTimerFlags::empty(), &once)?;
            self.0.readable().await?.clear_ready();
        }
        Ok(())
    }
}
