//! Unix pipes: anonymous ones from [`pipe`], and FIFO files through [`OpenOptions`].
//!
//! # Examples
//!
//! ```
//! use tokaido::io::{AsyncReadExt, AsyncWriteExt};
//! use tokaido::net::unix::pipe;
//!
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! let (mut sender, mut receiver) = pipe::pipe()?;
//! sender.write_all(b"through").await?;
//! drop(sender);
//!
//! let mut text = String::new();
//! receiver.read_to_string(&mut text).await?;
//! assert_eq!(text, "through");
//! # Ok(())
//! # }
//! ```

mod ends;
mod options;

pub use ends::{Receiver, Sender, pipe};
pub use options::OpenOptions;

use std::fs::File;
use std::io;
use std::os::unix::fs::FileTypeExt;

fn require_pipe(file: &File) -> io::Result<()> {
    if !file.metadata()?.file_type().is_fifo() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a pipe"));
    }
    Ok(())
}

#[cfg(feature = "io-util")]
impl crate::net::receive::ReadInto for File {
    fn read_into(&self, buf: &mut crate::io::ReadBuf<'_>) -> io::Result<usize> {
        crate::sys::poll::read(self, buf)
    }
}
