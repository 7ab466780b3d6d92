//! The list of tasks, and the watchdog.

#![cfg(feature = "full")]

#[path = "../support/isolate.rs"]
mod isolate;
mod reports;
#[cfg(all(feature = "watchdog-stacks", target_os = "linux"))]
mod stacks;
mod tasks;
mod watchdog;
