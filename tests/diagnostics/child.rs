//! The settings are read once per process, so a test runs its program in a child: the same test,
//! started again.

#![allow(dead_code, reason = "each set of features uses a part of it")]

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use tokaido::runtime::{self, Runtime};
use tokaido::task::{Builder, JoinHandle};

use crate::isolate;

pub const STALL: Duration = Duration::from_millis(300);

pub struct Run<'a> {
    command: Command,
    awaited: &'a str,
    times: usize,
}

impl<'a> Run<'a> {
    pub fn with(variables: &[(&str, &str)]) -> Self {
        let mut command = isolate::child("watched");
        for name in ["TOKAIDO_WATCHDOG", "TOKAIDO_TASKS_ON", "TOKAIDO_ON_PANIC"] {
            command.env_remove(name);
        }
        command.env("RUST_BACKTRACE", "0").envs(variables.iter().copied());
        Self { command, awaited: "", times: 1 }
    }

    /// Runs another copy of this test binary.
    pub fn in_copy(self, path: &Path) -> Self {
        let mut command = Command::new(path);
        let variables = self.command.get_envs().filter_map(|(name, value)| Some((name, value?)));
        command.args(self.command.get_args()).envs(variables);
        Self { command, ..self }
    }

    /// Ends the child's stdin at the first line of its stderr that holds `awaited`.
    pub fn releasing_at(self, awaited: &'a str) -> Self {
        Self { awaited, ..self }
    }

    pub fn the_nth_time(self, times: usize) -> Self {
        Self { times, ..self }
    }

    /// In the child, runs `program` and exits. In the parent, returns the child's stderr.
    pub fn stderr_of(self, program: impl FnOnce()) -> String {
        let (status, stderr) = self.outcome_of(program);
        assert!(status.success(), "{status}: {stderr}");
        stderr
    }

    pub fn outcome_of(mut self, program: impl FnOnce()) -> (ExitStatus, String) {
        if isolate::child_argument().is_some() {
            thread::spawn(|| {
                thread::sleep(Duration::from_secs(60));
                std::process::exit(2);
            });
            program();
            std::process::exit(0);
        }
        self.command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = self.command.spawn().unwrap();

        let (mut stderr, mut seen) = (String::new(), 0);
        for line in BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap) {
            seen += usize::from(line.contains(self.awaited));
            if seen == self.times {
                drop(child.stdin.take());
            }
            stderr += &(line + "\n");
        }
        let status = child.wait().unwrap();
        assert_ne!(status.code(), Some(2), "no `{}` in: {stderr}", self.awaited);
        (status, stderr)
    }
}

/// Blocks until the parent has seen the report, and then gives the watchdog time to repeat itself.
#[inline(never)]
pub fn until_reported() {
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
    thread::sleep(STALL);
}

pub fn solo() -> Runtime {
    runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

#[track_caller]
pub fn spawn(name: &str, future: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
    Builder::new().name(name).spawn(future).unwrap()
}

pub fn lines<'a>(stderr: &'a str, text: &str) -> Vec<&'a str> {
    stderr.lines().filter(|line| line.contains(text)).collect()
}

/// The one line that holds both texts.
#[track_caller]
pub fn only_line<'a>(stderr: &'a str, text: &str, other: &str) -> &'a str {
    let mut lines = lines(stderr, text);
    lines.retain(|line| line.contains(other));
    assert_eq!(lines.len(), 1, "`{text}` with `{other}` in: {stderr}");
    lines[0]
}

/// Sends this process `SIGUSR2`.
#[cfg(unix)]
#[allow(unsafe_code)]
pub fn ask_for_tasks() {
    // SAFETY: the calls take numbers only.
    assert_eq!(unsafe { libc::kill(libc::getpid(), libc::SIGUSR2) }, 0);
}
