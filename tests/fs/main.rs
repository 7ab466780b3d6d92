//! Files and directories.

#![cfg(feature = "full")]
#![allow(unsafe_code)]

#[path = "../support/allocated.rs"]
mod allocated;
#[cfg(target_os = "linux")]
mod cached;
mod durability;
#[cfg(unix)]
mod faults;
mod file;
#[cfg(feature = "portable")]
mod host;
#[path = "../support/isolate.rs"]
mod isolate;
mod model;
#[cfg(target_os = "linux")]
mod mounts;
mod paths;
#[cfg(target_os = "linux")]
mod resources;
#[cfg(all(feature = "io-uring", target_os = "linux", target_arch = "x86_64"))]
mod ring;
#[cfg(target_os = "linux")]
#[path = "../support/sandbox.rs"]
mod sandbox;
#[cfg(target_os = "linux")]
mod shortcuts;
#[cfg(unix)]
mod streams;
mod support;
#[cfg(target_os = "linux")]
mod surroundings;
#[path = "../support/tries.rs"]
mod tries;
mod visibility;
