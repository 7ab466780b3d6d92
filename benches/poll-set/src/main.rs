//! Times a zero-timeout wait over many sockets, on Linux. docs/polling.md has the method.

mod contenders;

use std::io;
use std::net::UdpSocket;
use std::sync::Arc;
use std::time::{Duration, Instant};

use contenders::{CONTENDERS, Contender, Socket};

const COUNTS: [usize; 4] = [64, 1_024, 4_096, 8_192];
const SAMPLES: usize = 15;
const SAMPLE_TIME: Duration = Duration::from_millis(2);

#[derive(Clone, Copy)]
enum Scene {
    Idle,
    OneReady,
    AllReady,
    Churn,
}

const SCENES: [(&str, Scene); 4] = [
    ("idle", Scene::Idle),
    ("one ready", Scene::OneReady),
    ("all ready", Scene::AllReady),
    ("churn", Scene::Churn),
];

/// One contender, with the list that it watches and the socket that is out of it.
struct Lane {
    contender: Box<dyn Contender>,
    sockets: Vec<Socket>,
    spare: Socket,
    turn: usize,
}

impl Lane {
    /// Returns the time of one turn, averaged over a short run.
    fn sample(&mut self, scene: Scene, sender: &UdpSocket) -> io::Result<Duration> {
        // Forget what the other lanes' traffic left behind.
        assert_eq!(self.contender.wait()?, 0);
        let (start, mut timed, mut turns) = (Instant::now(), Duration::ZERO, 0);
        while start.elapsed() < SAMPLE_TIME {
            let (time, count) = match scene {
                Scene::Idle => self.repeat(|lane| lane.contender.wait())?,
                Scene::Churn => self.repeat(Lane::churn)?,
                Scene::OneReady => (self.wait_for(1, sender)?, 1),
                Scene::AllReady => (self.wait_for(self.sockets.len(), sender)?, 1),
            };
            timed += time;
            turns += count;
        }
        Ok(timed / turns)
    }

    /// Times several quiet turns at once, so that reading the clock adds next to nothing.
    fn repeat(
        &mut self,
        turn: impl Fn(&mut Self) -> io::Result<usize>,
    ) -> io::Result<(Duration, u32)> {
        const TURNS: u32 = 32;
        let start = Instant::now();
        for _ in 0..TURNS {
            assert_eq!(turn(self)?, 0);
        }
        Ok((start.elapsed(), TURNS))
    }

    fn churn(&mut self) -> io::Result<usize> {
        self.turn += 1;
        let index = self.turn % self.sockets.len();
        std::mem::swap(&mut self.sockets[index], &mut self.spare);
        self.contender.replace(&self.sockets, index, &self.spare)?;
        self.contender.wait()
    }

    /// Makes `count` sockets ready, and times only the wait that finds them.
    fn wait_for(&mut self, count: usize, sender: &UdpSocket) -> io::Result<Duration> {
        for socket in &self.sockets[..count] {
            sender.send_to(b"x", socket.local_addr()?)?;
            socket.peek(&mut [0])?;
        }
        let start = Instant::now();
        let found = self.contender.wait()?;
        let time = start.elapsed();
        assert_eq!(found, count);
        for socket in &self.sockets[..count] {
            socket.recv(&mut [0])?;
        }
        self.contender.wait()?;
        Ok(time)
    }
}

/// Each contender's median. They take their samples in turn, on the same sockets.
fn race(sockets: &[Socket], scene: Scene, sender: &UdpSocket) -> io::Result<Vec<Duration>> {
    let (spare, sockets) = sockets.split_first().expect("there is a spare socket");
    let mut lanes = Vec::new();
    for (_, open) in CONTENDERS {
        let lane = Lane {
            contender: open(sockets)?,
            sockets: sockets.to_vec(),
            spare: spare.clone(),
            turn: 0,
        };
        lanes.push((lane, Vec::new()));
    }
    for _ in 0..SAMPLES {
        for (lane, samples) in &mut lanes {
            samples.push(lane.sample(scene, sender)?);
        }
    }
    let median =
        |(_, mut samples): (Lane, Vec<Duration>)| *samples.select_nth_unstable(SAMPLES / 2).1;
    Ok(lanes.into_iter().map(median).collect())
}

fn raise_descriptor_limit() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` outlives both calls.
    unsafe {
        libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit);
        limit.rlim_cur = limit.rlim_max;
        libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
    }
}

fn main() -> io::Result<()> {
    raise_descriptor_limit();
    let bind = || UdpSocket::bind("127.0.0.1:0");
    let sender = bind()?;
    let sockets = (0..=COUNTS[3]).map(|_| bind().map(Arc::new)).collect::<io::Result<Vec<_>>>()?;

    println!("| µs per turn | Sockets | {} |", CONTENDERS.map(|(name, _)| name).join(" | "));
    println!("|---|{}", "--:|".repeat(CONTENDERS.len() + 1));
    for (name, scene) in SCENES {
        for count in COUNTS {
            print!("| {name} | {count} |");
            for time in race(&sockets[..=count], scene, &sender)? {
                let micros = time.as_secs_f64() * 1e6;
                let digits = [100.0, 10.0, 1.0].iter().filter(|&&limit| micros < limit).count();
                print!(" {micros:.digits$} |");
            }
            println!();
        }
    }
    Ok(())
}
