//! Why a oneshot channel gave no value.

use core::error::Error;
use core::fmt;

/// The sender was dropped, or the receiver closed, before a value was sent.
#[derive(Debug, PartialEq, Eq, Clone)]
pub struct RecvError(pub(super) ());

impl fmt::Display for RecvError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("channel closed")
    }
}

impl Error for RecvError {}

/// Why [`try_recv`](super::Receiver::try_recv) failed.
#[derive(Debug, PartialEq, Eq, Clone)]
pub enum TryRecvError {
    /// The value may still come.
    Empty,
    /// The value will never come, or has been taken.
    Closed,
}

impl fmt::Display for TryRecvError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "channel empty",
            Self::Closed => "channel closed",
        })
    }
}

impl Error for TryRecvError {}
