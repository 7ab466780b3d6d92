//! Sockets and pipes.

#![cfg(feature = "full")]

mod addresses;
#[cfg(unix)]
mod descriptors;
#[path = "../support/guard.rs"]
mod guard;
#[cfg(unix)]
#[path = "../support/isolate.rs"]
mod isolate;
#[cfg(windows)]
mod named_pipe;
#[cfg(unix)]
mod pipe;
mod support;
mod tcp;
mod tcp_endings;
mod traits;
mod udp;
#[cfg(unix)]
mod unix;
