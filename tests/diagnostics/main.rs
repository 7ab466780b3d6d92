//! The list of tasks, and the watchdog.

#![cfg(feature = "full")]

#[path = "../support/isolate.rs"]
mod isolate;
mod tasks;
mod watchdog;
