//! What the features `io-util` and `portable` add. Every public name here is re-exported by `io`.

mod buf_read_ext;
mod buf_reader;
mod buf_stream;
mod buf_writer;
mod chain;
mod constant;
mod copy;
mod join;
mod operation;
mod pipe;
mod read_ext;
mod seek_ext;
mod segments;
mod share;
mod spare;
mod split;
mod take;
mod text;
mod write_ext;

pub use buf_read_ext::AsyncBufReadExt;
pub use buf_reader::BufReader;
pub use buf_stream::BufStream;
pub use buf_writer::BufWriter;
pub use chain::Chain;
pub use constant::{Empty, Repeat, Sink, empty, repeat, sink};
pub use copy::{copy, copy_bidirectional, copy_bidirectional_with_sizes, copy_buf};
pub use join::{Join, join};
#[allow(deprecated)]
pub use pipe::{DuplexStream, SimplexStream, duplex, simplex};
pub use read_ext::AsyncReadExt;
pub use seek_ext::AsyncSeekExt;
pub use segments::{Lines, Split};
pub use split::{ReadHalf, WriteHalf, split};
pub use take::Take;
pub use write_ext::AsyncWriteExt;

/// The size of a buffer whose size the caller did not choose.
const DEFAULT_CAPACITY: usize = 8 * 1024;
