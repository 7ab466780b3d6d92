//! A library's view of `portable`. These tests run twice: on tokaido without std, and with it.
//!
//! So they show both that an item works without std, and that the same code builds and behaves
//! alike with std's types in place of ours.

#![cfg(feature = "portable")]

#[cfg(not(feature = "std"))]
mod disk;
mod files;
mod local;
mod paths;
#[cfg(not(feature = "std"))]
mod slow_files;
mod streams;
mod support;
mod types;
