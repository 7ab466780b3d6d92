//! The list of tasks, the watchdog, and the other diagnostic settings.
//!
//! The modules without a `cfg` also run with no feature but `rt`.

#![cfg(all(feature = "rt", any(unix, windows)))]

#[cfg(all(feature = "full", target_os = "linux"))]
mod bystander;
mod child;
#[cfg(all(feature = "full", target_os = "linux"))]
mod forks;
#[path = "../support/isolate.rs"]
mod isolate;
mod panics;
#[cfg(feature = "full")]
mod reports;
mod settings;
#[cfg(all(feature = "full", feature = "watchdog-stacks", target_os = "linux"))]
mod stacks;
#[cfg(feature = "full")]
mod tasks;
#[cfg(any(target_os = "linux", target_os = "macos", target_os = "freebsd"))]
mod tasks_on;
#[cfg(feature = "full")]
mod watchdog;
