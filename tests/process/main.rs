//! Child processes, and the standard streams.

#![cfg(feature = "full")]
#![allow(unsafe_code)]

mod child;
#[cfg(target_os = "linux")]
mod fork;
#[path = "../support/isolate.rs"]
mod isolate;
#[cfg(unix)]
mod pipes;
#[cfg(target_os = "linux")]
mod reaping;
mod stdio;
#[path = "../support/tries.rs"]
mod tries;
