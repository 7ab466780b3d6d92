//! The bugs of `examples/shipped` are found within 60 seeds, and their mended twins do not show them.
//!
//! ezk's needs the allocator of `tokaido-migrate try --threads`, so `.ci/run races` looks for it.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use tokaido::runtime::{Handle, RuntimeFlavor};

use crate::isolate::{alone_with, child, child_argument};

#[path = "../../examples/shipped/src/lib.rs"]
mod programs;

/// Whether the calling test prints `symptom` under `seed`. It is ended as soon as it has.
fn shows(seed: u64, argument: &str, mode: Option<&str>, symptom: &str) -> bool {
    let mut command = child(argument);
    command.env("TOKAIDO_SEED", seed.to_string()).envs(mode.map(|name| (name, "1")));
    // A backtrace can take so long to print that the run is reported as a hang.
    command.env("RUST_BACKTRACE", "0");
    let mut process = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(process.stderr.take().unwrap()).lines();
    let has_shown = lines.any(|line| line.unwrap().contains(symptom));
    _ = process.kill();
    process.wait().unwrap();
    has_shown
}

fn check([buggy, mended]: [fn(); 2], mode: Option<&str>, symptom: &str) {
    match child_argument().as_deref() {
        Some("buggy") => return buggy(),
        Some(_) => return mended(),
        None => {}
    }
    assert!((1..=60).any(|seed| shows(seed, "buggy", mode, symptom)), "60 seeds did not find it");
    assert_eq!((1..=60).find(|&seed| shows(seed, "mended", mode, symptom)), None);
}

macro_rules! bugs {
    ($($name:ident: $mode:expr, $symptom:literal;)*) => {$(
        #[test]
        fn $name() {
            check([programs::$name::buggy, programs::$name::mended], $mode, $symptom);
        }
    )*};
}

bugs! {
    iroh_frames: None, "panicked";
    nativelink_upload: Some("TOKAIDO_FAULTS"), "left: \"hello \"";
    pgwire_idle: Some("TOKAIDO_FAULTS"), "unknown kind of message";
    rmcp_transport: None, "panicked";
    rumqtt_ack: None, "panicked";
    ttrpc_exit: Some("TOKAIDO_THREADS"), "panicked";
    ttrpc_reset: Some("TOKAIDO_FAULTS"), "has waited for";
}

fn flavor() -> RuntimeFlavor {
    Handle::current().runtime_flavor()
}

#[tokaido::test]
async fn an_ordinary_test_has_threads_only_if_the_variable_says_so() {
    let has_threads = std::env::var_os("TOKAIDO_THREADS").is_some();
    assert_eq!(flavor() == RuntimeFlavor::MultiThread, has_threads);
}

#[tokaido::test(start_paused = true)]
async fn a_paused_test_has_one_thread() {
    assert_eq!(flavor(), RuntimeFlavor::CurrentThread);
}

#[tokaido::test(flavor = "current_thread")]
async fn a_test_that_asks_for_one_thread_has_one() {
    assert_eq!(flavor(), RuntimeFlavor::CurrentThread);
}

#[test]
fn those_three_hold_under_the_variable() {
    alone_with(&[("TOKAIDO_THREADS", "1")], || {
        an_ordinary_test_has_threads_only_if_the_variable_says_so();
        a_paused_test_has_one_thread();
        a_test_that_asks_for_one_thread_has_one();
    });
}
