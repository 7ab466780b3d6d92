//! `io`: the traits, `ReadBuf`, and all that `io-util` adds.

#![cfg(feature = "full")]

mod buffered;
mod copy;
mod erratic;
mod pipes;
mod reading;
mod writing;
