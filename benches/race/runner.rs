//! Building and talking to the programs that hold the workloads.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use harness::{Sample, Shape, fail};

/// The program for one runtime.
pub struct Runner {
    pub runtime: &'static str,
    program: PathBuf,
    pub workloads: Vec<Listed>,
}

pub struct Listed {
    pub name: String,
    pub needs_fresh_process: bool,
}

impl Runner {
    /// Builds each package by itself, so that none changes the features of another's dependencies.
    pub fn build(package: &str, runtime: &'static str) -> Self {
        let name = format!("on-{runtime}");
        let built = Command::new(env!("CARGO"))
            .args(["build", "--release", "--quiet", "--package", package, "--bin", &name])
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .status();
        if !built.is_ok_and(|status| status.success()) {
            fail(&format!("cannot build {name}"));
        }

        // This program is in `release/deps`.
        let this = std::env::current_exe().unwrap();
        let program = this.ancestors().nth(2).unwrap().join(name);
        let list = Command::new(&program).arg("--list").output().unwrap().stdout;
        let list = String::from_utf8(list).unwrap();
        let listed = |(name, kind): (&str, &str)| Listed {
            name: name.to_owned(),
            needs_fresh_process: kind == "once",
        };
        let workloads = list.lines().filter_map(|line| line.split_once(' ')).map(listed).collect();
        Self { runtime, program, workloads }
    }

    pub fn has(&self, workload: &str) -> bool {
        self.workloads.iter().any(|listed| listed.name == workload)
    }

    pub fn start(&self, workload: &str, shape: Shape) -> Process {
        let mut child = Command::new(&self.program)
            .args([workload, "--workers", &shape.workers.to_string()])
            .args(["--scale", &shape.scale.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        Process { runtime: self.runtime, child, output }
    }
}

/// A runner at work on one workload.
pub struct Process {
    runtime: &'static str,
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Process {
    pub fn sample(&mut self, operations: u64) -> Sample {
        // If it has ended, the missing answer says so.
        let _ = writeln!(self.child.stdin.as_mut().unwrap(), "{operations}");
        self.answer()
    }

    pub fn answer(&mut self) -> Sample {
        let mut line = String::new();
        if self.output.read_line(&mut line).unwrap() == 0 {
            panic!("{} failed or got stuck: {}", self.runtime, self.child.wait().unwrap());
        }
        line.parse().unwrap()
    }
}

impl Drop for Process {
    /// Closes its input, at which it ends.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
