//! Files without std. Every public name here is re-exported by `portable`.

mod error;
#[cfg(feature = "std")]
mod host;
mod memory;
mod options;
mod stream;
mod system;

pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "std")]
pub use host::{HostFile, HostFileSystem};
pub use memory::{MemoryFile, MemoryFileSystem};
pub use options::{Metadata, OpenOptions};
pub use stream::{Read, Seek, SeekFrom, Write};
pub use system::{File, FileSystem};
