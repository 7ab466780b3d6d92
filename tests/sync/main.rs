//! `tokaido::sync`, mostly polled by hand so that each wake-up is seen.

#![cfg(feature = "full")]

#[path = "../support/allocated.rs"]
mod allocated;
mod auto_traits;
mod broadcast;
mod budget;
mod cells;
#[path = "../support/flag.rs"]
mod flag;
mod locks;
mod memory;
mod mpsc;
mod notify;
mod oneshot;
#[path = "../support/panics.rs"]
mod panics;
mod properties;
#[path = "../support/reentrant.rs"]
mod reentrant;
mod semaphore;
mod support;
mod threads;
mod wakers;
mod watch;
