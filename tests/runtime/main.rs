//! Runtimes, tasks and timers.

#![cfg(all(feature = "full", feature = "test-util"))]

mod blocking;
mod faults;
#[path = "../support/flag.rs"]
mod flag;
mod global;
#[path = "../support/isolate.rs"]
mod isolate;
mod local;
mod nesting;
#[path = "../support/panics.rs"]
mod panics;
mod paused;
#[cfg(feature = "portable")]
mod portable;
mod priority;
#[path = "../support/reentrant.rs"]
mod reentrant;
mod scheduling;
mod shutdown;
mod strict;
mod support;
mod tasks;
mod time;
mod wakers;
