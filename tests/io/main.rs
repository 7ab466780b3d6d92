//! `io`: the traits, `ReadBuf`, and all that `io-util` adds.

#![cfg(feature = "full")]

mod buffered;
mod copy;
mod erratic;
#[path = "../support/flag.rs"]
mod flag;
mod offload;
mod pipes;
mod reading;
mod writing;
