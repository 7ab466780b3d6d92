//! Named pipes, Windows' way to talk to a local process.
//!
//! A server makes one instance of the pipe for each client, with [`ServerOptions`]. A client opens
//! a free one with [`ClientOptions`]. Names have the form `\\.\pipe\NAME`.
//!
//! A write is copied and handed to the system, one at a time, so flushing does nothing. If it fails
//! later, the next write reports that. It is still delivered after its end is dropped.
//!
//! # Examples
//!
//! ```
//! use tokaido::io::{AsyncReadExt, AsyncWriteExt};
//! use tokaido::net::windows::named_pipe::{ClientOptions, ServerOptions};
//!
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! let name = r"\\.\pipe\tokaido-example";
//! let mut server = ServerOptions::new().first_pipe_instance(true).create(name)?;
//! let mut client = ClientOptions::new().open(name)?;
//! server.connect().await?;
//!
//! client.write_u32(7).await?;
//! assert_eq!(server.read_u32().await?, 7);
//! # Ok(())
//! # }
//! ```

mod ends;
mod info;
mod options;
mod pipe;
mod state;

pub use ends::{NamedPipeClient, NamedPipeServer};
pub use info::{PipeEnd, PipeInfo, PipeMode};
pub use options::{ClientOptions, ServerOptions};
