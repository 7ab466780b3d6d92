//! Runtimes, tasks and timers.

#![cfg(feature = "full")]

#[path = "../support/allocated.rs"]
mod allocated;
mod blocking;
mod budget;
mod costs;
mod fairness;
mod faults;
#[path = "../support/flag.rs"]
mod flag;
mod global;
#[path = "../support/isolate.rs"]
mod isolate;
mod large;
mod local;
mod nesting;
#[path = "../support/panics.rs"]
mod panics;
#[cfg(feature = "test-util")]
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
mod timer_homes;
mod wakers;
