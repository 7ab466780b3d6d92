//! The plain types that all I/O is expressed in: std's, or without std ours. `crate::io` re-exports
//! them.
//!
//! Ours may have only what std's have. A library that builds without std then builds with it too.

#[cfg(not(feature = "std"))]
mod bare;
mod read_buf;

#[cfg(feature = "std")]
#[allow(unused_imports)]
pub use std::io::{BufRead, Cursor, Error, ErrorKind, IoSlice, Result, Seek, SeekFrom, Write};

#[cfg(not(feature = "std"))]
pub use bare::*;
pub use read_buf::ReadBuf;
