//! Files and directories.

#![cfg(feature = "full")]
#![allow(unsafe_code)]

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
mod paths;
mod support;
#[path = "../support/tries.rs"]
mod tries;
mod visibility;
