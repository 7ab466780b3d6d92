//! Runs under `TOKAIDO_SEED`: the bugs that they find, and the promises that they keep.

#![cfg(feature = "full")]

// The programs are written for tokio.
#[cfg(feature = "test-util")]
extern crate tokaido as tokio;

#[cfg(feature = "test-util")]
mod bugs;
#[cfg(feature = "test-util")]
mod cancel_safety;
#[cfg(feature = "test-util")]
mod causes;
#[cfg(feature = "test-util")]
mod faults;
#[cfg(feature = "test-util")]
#[path = "../support/flag.rs"]
mod flag;
#[path = "../support/isolate.rs"]
mod isolate;
#[path = "../support/panics.rs"]
mod panics;
#[cfg(feature = "test-util")]
#[path = "../../examples/races/src/lib.rs"]
mod programs;
#[cfg(feature = "test-util")]
mod promises;
#[cfg(feature = "test-util")]
mod replay;
#[cfg(feature = "test-util")]
mod reports;
#[cfg(feature = "test-util")]
mod shipped;
#[cfg(feature = "test-util")]
mod support;
#[cfg(feature = "test-util")]
#[path = "../support/tries.rs"]
mod tries;
mod variable;
