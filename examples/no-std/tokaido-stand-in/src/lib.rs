//! tokaido under tokio's name.

#![no_std]

pub use tokaido::*;
