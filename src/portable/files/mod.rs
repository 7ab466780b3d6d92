//! What a platform implements to offer files. Every public name here is re-exported by `portable`.

mod error;
mod fs_file;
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
