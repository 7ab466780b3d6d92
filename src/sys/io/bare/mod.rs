//! What takes the place of `std::io`.

mod cursor;
mod error;
mod slice;
mod write;

pub(crate) use cursor::{BufRead, Seek};
pub use cursor::{Cursor, SeekFrom};
pub use error::{Error, ErrorKind, Result};
pub use slice::IoSlice;
pub use write::Write;
