//! Running a test in a process of its own, for what is global: settings, limits, signals, exit.

#![allow(dead_code)]

use std::env;
use std::ffi::OsStr;
use std::process::{Command, Stdio};

const ARGUMENT: &str = "TOKAIDO_TEST_CHILD";

/// A command that runs the calling test again, where [`child_argument`] gives `argument`.
///
/// It has to be called on the test's own thread, which has the test's name.
pub fn child(argument: impl AsRef<OsStr>) -> Command {
    let thread = std::thread::current();
    let mut command = this_program();
    command.args([
        thread.name().unwrap(),
        "--exact",
        "--include-ignored",
        "--nocapture",
        "--quiet",
    ]);
    command.env(ARGUMENT, argument).env_remove("TOKAIDO_STRICT").stdin(Stdio::null());
    command
}

/// A command that starts this program, under the emulator in `TOKAIDO_TEST_RUNNER` if there is one.
fn this_program() -> Command {
    let (runner, program) = (env::var("TOKAIDO_TEST_RUNNER"), env::current_exe().unwrap());
    let runner = runner.iter().flat_map(|runner| runner.split_whitespace());
    let mut words = runner.map(OsStr::new).chain([program.as_os_str()]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

/// `Some` in the process that [`child`] starts.
pub fn child_argument() -> Option<String> {
    env::var(ARGUMENT).ok()
}

/// Runs `body`, which is the whole of the calling test, with a process to itself.
pub fn alone(body: impl FnOnce()) {
    alone_with(&[], body);
}

/// Like [`alone`], with `variables` added to the environment.
pub fn alone_with(variables: &[(&str, &str)], body: impl FnOnce()) {
    if child_argument().is_some() {
        return body();
    }
    let output = child("alone").envs(variables.iter().copied()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains(" 1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
}

/// Lowers or raises one of this process's soft limits, and returns what it was.
#[cfg(unix)]
#[allow(unsafe_code)]
pub fn set_limit(resource: libc::c_int, value: libc::rlim_t) -> libc::rlim_t {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is valid for writes.
    assert_eq!(unsafe { libc::getrlimit(resource as _, &mut limit) }, 0);
    let before = std::mem::replace(&mut limit.rlim_cur, value);
    // SAFETY: `limit` is valid for reads.
    assert_eq!(unsafe { libc::setrlimit(resource as _, &limit) }, 0);
    before
}
