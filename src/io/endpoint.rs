//! How a stream tells the copy functions that it is a plain socket.
//!
//! The I/O traits have hidden methods that return an [`Endpoint`]. No other crate can name that
//! type, so only our own sockets, and the pointers and adapters that change nothing, have one.

use crate::sys::relay::Socket;

/// The socket behind a stream that holds back no bytes of its own.
#[allow(missing_debug_implementations)]
#[cfg_attr(not(any(feature = "io-util", feature = "portable")), allow(dead_code))]
pub struct Endpoint<'a>(pub(crate) Socket<'a>);
