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
#[cfg(target_os = "linux")]
mod inline;
#[path = "../support/isolate.rs"]
mod isolate;
mod model;
mod paths;
#[cfg(all(feature = "io-uring", target_os = "linux", target_arch = "x86_64"))]
mod ring;
#[cfg(target_os = "linux")]
#[path = "../support/sandbox.rs"]
mod sandbox;
#[cfg(unix)]
mod streams;
mod support;
#[path = "../support/tries.rs"]
mod tries;
mod visibility;
