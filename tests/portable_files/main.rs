//! The portable file traits, and the file system in memory.

#![cfg(all(feature = "full", feature = "portable"))]

mod errors;
mod helpers;
mod memory;
