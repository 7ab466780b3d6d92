//! Readiness, from the kernel's event to the task's wake. `TOKAIDO_BACKEND` picks the backend.

#![cfg(feature = "full")]
#![allow(unsafe_code)]

#[cfg(target_os = "freebsd")]
mod aio;
#[cfg(unix)]
#[path = "../support/allocated.rs"]
mod allocated;
#[cfg(unix)]
mod async_fd;
#[cfg(unix)]
mod bursts;
#[cfg(unix)]
mod descriptors;
#[path = "../support/flag.rs"]
mod flag;
#[path = "../support/guard.rs"]
mod guard;
#[cfg(unix)]
mod memory;
#[cfg(unix)]
mod short_reads;
mod sockets;
mod support;
#[cfg(unix)]
mod systems;
mod threads;
mod values;
