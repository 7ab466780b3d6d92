//! Why a message could not be sent or received.

use core::error::Error;
use core::fmt;

const CLOSED: &str = "channel closed";

/// The receiver has been closed or dropped. Holds the message.
#[derive(PartialEq, Eq, Clone, Copy)]
pub struct SendError<T>(pub T);

impl<T> fmt::Debug for SendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SendError").finish_non_exhaustive()
    }
}

impl<T> fmt::Display for SendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(CLOSED)
    }
}

impl<T> Error for SendError<T> {}

/// The traits and `into_inner` of an enum with the variants `Closed` and `$other`.
macro_rules! refusal {
    ($error:ident, $other:ident => $message:literal) => {
        impl<T> $error<T> {
            /// The message that was not sent.
            pub fn into_inner(self) -> T {
                let (Self::$other(message) | Self::Closed(message)) = self;
                message
            }
        }

        impl<T> fmt::Debug for $error<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                // With the quotes, as tokio prints it.
                let name = match self {
                    Self::$other(_) => concat!(stringify!($other), "(..)"),
                    Self::Closed(_) => "Closed(..)",
                };
                fmt::Debug::fmt(name, f)
            }
        }

        impl<T> fmt::Display for $error<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(if matches!(self, Self::Closed(_)) { CLOSED } else { $message })
            }
        }

        impl<T> Error for $error<T> {}
    };
}

/// Why [`try_send`](super::Sender::try_send) failed, with the message.
///
/// # Examples
///
/// A server can shed load when its queue is full:
///
/// ```
/// use tokaido::sync::mpsc::{self, error::TrySendError};
///
/// let (sender, _receiver) = mpsc::channel(1);
/// assert_eq!(sender.try_send("first"), Ok(()));
/// assert_eq!(sender.try_send("second"), Err(TrySendError::Full("second")));
/// ```
#[derive(PartialEq, Eq, Clone, Copy)]
pub enum TrySendError<T> {
    /// There is no room now.
    Full(T),
    /// The receiver has been closed or dropped.
    Closed(T),
}

refusal!(TrySendError, Full => "no available capacity");

impl<T> From<SendError<T>> for TrySendError<T> {
    fn from(error: SendError<T>) -> Self {
        Self::Closed(error.0)
    }
}

/// Why [`send_timeout`](super::Sender::send_timeout) failed, with the message.
#[cfg(any(feature = "time", feature = "portable"))]
#[derive(PartialEq, Eq, Clone, Copy)]
pub enum SendTimeoutError<T> {
    /// No room came free in time.
    Timeout(T),
    /// The receiver has been closed or dropped.
    Closed(T),
}

#[cfg(any(feature = "time", feature = "portable"))]
refusal!(SendTimeoutError, Timeout => "timed out waiting on send operation");

/// Why [`try_recv`](super::Receiver::try_recv) failed.
#[derive(PartialEq, Eq, Clone, Copy, Debug)]
pub enum TryRecvError {
    /// No message is queued, but more may come.
    Empty,
    /// No message is queued, and none will come.
    Disconnected,
}

impl fmt::Display for TryRecvError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Empty => "receiving on an empty channel",
            Self::Disconnected => "receiving on a closed channel",
        })
    }
}

impl Error for TryRecvError {}

#[doc(hidden)]
#[deprecated(note = "nothing returns this: `recv` gives an `Option`")]
#[derive(Debug, Clone)]
pub struct RecvError(());

#[allow(deprecated)]
impl fmt::Display for RecvError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(CLOSED)
    }
}

#[allow(deprecated)]
impl Error for RecvError {}
