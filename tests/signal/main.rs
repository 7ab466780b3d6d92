//! Signal streams.

#![cfg(feature = "full")]
#![allow(unsafe_code)]

#[path = "../support/isolate.rs"]
mod isolate;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;
