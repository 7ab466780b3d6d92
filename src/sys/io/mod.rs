//! The plain types that all I/O is expressed in. `crate::io` re-exports them.

mod read_buf;

pub use read_buf::ReadBuf;
