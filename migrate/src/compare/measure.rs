//! One run of a program: by itself, or under a load.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use wait4::{ResUse, Wait4};

use super::requests::{Requests, Served};
use crate::error::{Error, Result};
use crate::paths;
use crate::process::{self, Force};

/// How long a server gets to start, if its port is not known.
const START: Duration = Duration::from_secs(1);
/// How long a server gets to end by itself, once it has been asked to.
const GRACE: Duration = Duration::from_secs(3);

pub(super) struct Setup<'a> {
    pub(super) arguments: &'a [String],
    pub(super) load: Option<&'a str>,
    pub(super) requests: &'a Requests,
    /// Where the binary accepts connections, once it is ready.
    pub(super) addresses: Vec<SocketAddr>,
    pub(super) timeout: Duration,
}

#[derive(Clone, Debug)]
pub(super) struct Sample {
    /// From the start to the end of the load, or of the program if there is no load.
    pub(super) time: Duration,
    /// The program's, in user and kernel mode. Under requests, Linux can leave out its start and its end.
    pub(super) cpu: Duration,
    /// The program's peak resident memory, in bytes.
    pub(super) memory: u64,
    pub(super) served: Option<Served>,
}

/// Why a run does not count.
pub(super) struct Failure {
    pub(super) what: String,
    pub(super) output: String,
}

impl Setup<'_> {
    pub(super) fn measure(&self, program: &Path) -> Result<std::result::Result<Sample, Failure>> {
        if self.accepts() {
            let port = self.addresses[0].port();
            return Err(Error(format!("port {port} is in use before the binary has started")));
        }
        let folder = paths::temporary_folder()?;
        let results = folder.path().join("results.json");
        let mut subject = Running::start(Command::new(program).args(self.arguments))?;
        let Some(mut load) = self.requests.command(&results).or_else(|| self.load.map(shell))
        else {
            let hint = "; for a server, give a `--url` or a `--load`";
            return Ok(self
                .finish("the binary", hint, &mut subject, None)
                .map(|time| subject.sample(time)));
        };
        let started = subject.started;
        let is_ready =
            || if self.addresses.is_empty() { started.elapsed() >= START } else { self.accepts() };
        while !is_ready() {
            if let Some(ended) = subject.wait(Duration::from_millis(5)) {
                return Ok(Err(subject.failure(format!(
                    "the binary ended before the load began ({})",
                    ended.status
                ))));
            } else if started.elapsed() > self.timeout.max(START) {
                return Ok(Err(
                    subject.failure("the binary did not open its port in time".to_owned())
                ));
            }
        }
        let before = cpu_so_far(subject.id);
        let time = self.finish("the load", "", &mut Running::start(&mut load)?, Some(&mut subject));
        let under_load =
            cpu_so_far(subject.id).zip(before).map(|(after, before)| after.saturating_sub(before));
        if let Some(ended) = subject.wait(Duration::ZERO).filter(|ended| !ended.status.success()) {
            return Ok(Err(
                subject.failure(format!("the binary failed under the load ({})", ended.status))
            ));
        }
        subject.stop();
        let sample = match time {
            Ok(time) if self.requests.url.is_some() => subject.sample(time),
            other => return Ok(other.map(|time| subject.sample(time))),
        };
        Ok(match Served::read(&results)? {
            Ok(served) => {
                Ok(Sample { cpu: under_load.unwrap_or(sample.cpu), served: Some(served), ..sample })
            }
            Err(what) => Err(subject.failure(what)),
        })
    }

    fn accepts(&self) -> bool {
        self.addresses.iter().any(|address| TcpStream::connect_timeout(address, START).is_ok())
    }

    /// Waits for `running` to succeed, and returns how long it took.
    fn finish(
        &self,
        name: &str,
        hint: &str,
        running: &mut Running,
        mut beside: Option<&mut Running>,
    ) -> std::result::Result<Duration, Failure> {
        loop {
            // A short program needs frequent looks at its memory, and a long one should be left alone.
            let elapsed = running.started.elapsed();
            let period =
                (elapsed / 20).clamp(Duration::from_micros(500), Duration::from_millis(20));
            match running.wait(period) {
                Some(ended) if ended.status.success() => return Ok(ended.time),
                Some(ended) => {
                    return Err(running.failure(format!("{name} failed ({})", ended.status)));
                }
                None if elapsed > self.timeout => {
                    return Err(
                        running.failure(format!("{name} did not end within the `--timeout`{hint}"))
                    );
                }
                None => {
                    if let Some(beside) = &mut beside {
                        beside.wait(Duration::ZERO);
                    }
                }
            }
        }
    }
}

fn shell(line: &str) -> Command {
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut command = Command::new(shell);
    command.args([flag, line]);
    command
}

#[derive(Clone, Copy)]
struct Ended {
    status: std::process::ExitStatus,
    time: Duration,
    cpu: Duration,
    peak: u64,
}

/// A child, which is ended with its descendants when this is dropped.
struct Running {
    id: u32,
    started: Instant,
    log: BufReader<File>,
    end: Receiver<io::Result<Ended>>,
    ended: Option<Ended>,
    /// The peak memory at the last look.
    seen_peak: Option<u64>,
}

impl Running {
    fn start(command: &mut Command) -> Result<Self> {
        let started = Instant::now();
        let (mut child, log) = process::spawn_logged(command)?;
        let (id, (sender, end)) = (child.id(), mpsc::channel());
        let seen_peak = peak_so_far(id);
        thread::spawn(move || {
            let _ = sender.send(child.wait4().map(|ResUse { status, rusage }| Ended {
                status,
                time: started.elapsed(),
                cpu: rusage.utime + rusage.stime,
                peak: rusage.maxrss,
            }));
        });
        Ok(Self { id, started, log, end, ended: None, seen_peak })
    }

    fn wait(&mut self, longest: Duration) -> Option<Ended> {
        if self.ended.is_none() {
            self.seen_peak = self.seen_peak.max(peak_so_far(self.id));
            self.ended = self.end.recv_timeout(longest).ok().and_then(io::Result::ok);
        }
        self.ended
    }

    fn stop(&mut self) {
        for force in [Force::Ask, Force::Kill] {
            if self.wait(Duration::ZERO).is_none() {
                process::end_all(self.id, force);
                self.wait(GRACE);
            }
        }
    }

    fn sample(&self, time: Duration) -> Sample {
        let (cpu, reported) = self.ended.map_or((Duration::ZERO, 0), |it| (it.cpu, it.peak));
        // Linux starts a child's reported peak at its parent's, so up to there it says nothing.
        let is_inherited =
            peak_so_far(std::process::id()).is_some_and(|own| reported <= own + own / 8);
        Sample {
            time,
            cpu,
            memory: if is_inherited { self.seen_peak.unwrap_or(0) } else { reported },
            served: None,
        }
    }

    fn failure(&mut self, what: String) -> Failure {
        const TAIL: i64 = 2000;
        let mut bytes = Vec::new();
        // A shorter log refuses the seek, and is read from its start.
        let _ = self.log.seek(SeekFrom::End(-TAIL));
        let _ = self.log.by_ref().take(TAIL as u64).read_to_end(&mut bytes);
        Failure { what, output: String::from_utf8_lossy(&bytes).trim().to_owned() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The peak resident memory of a live process, on Linux.
fn peak_so_far(id: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(peak.trim().trim_end_matches(" kB").parse::<u64>().ok()? * 1024)
}

/// The CPU time of all the threads that a live process has had.
#[cfg(target_os = "linux")]
fn cpu_so_far(id: u32) -> Option<Duration> {
    let process = nix::unistd::Pid::from_raw(id.try_into().ok()?);
    Some(nix::time::clock_getcpuclockid(process).ok()?.now().ok()?.into())
}

#[cfg(not(target_os = "linux"))]
fn cpu_so_far(_: u32) -> Option<Duration> {
    None
}
