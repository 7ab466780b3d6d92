//! `PollSet`, and the choice of backend. `TOKAIDO_BACKEND` picks the one that these run on.

#![cfg(feature = "full")]
#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
mod backends;
#[cfg(target_os = "linux")]
#[path = "../support/sandbox.rs"]
mod filter;
#[cfg(unix)]
#[path = "../support/isolate.rs"]
mod isolate;
#[cfg(target_os = "linux")]
mod model;
#[cfg(target_os = "linux")]
mod sandbox;
mod set;
mod support;
#[cfg(unix)]
mod unix;
