//! `io`: the traits, `ReadBuf`, and all that `io-util` adds.

#![cfg(feature = "full")]

#[path = "../support/allocated.rs"]
mod allocated;
mod buffered;
#[cfg(target_os = "linux")]
mod bursts;
mod copy;
mod erratic;
#[path = "../support/flag.rs"]
mod flag;
#[cfg(target_os = "linux")]
#[path = "../support/isolate.rs"]
mod isolate;
mod offload;
mod pipes;
mod reading;
#[cfg(target_os = "linux")]
mod relay;
#[cfg(target_os = "linux")]
#[path = "../support/sandbox.rs"]
mod sandbox;
mod writing;
