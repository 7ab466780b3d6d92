//! The errors and positions of `embedded-io-async`, to and from tokaido's.

use alloc::string::ToString;
use core::fmt;

use embedded_io_async as embedded;
use tokaido::io;

/// An [`io::Error`] as the error of an `embedded-io-async` stream. It converts both ways.
#[derive(Debug)]
pub struct EmbeddedError(io::Error);

impl From<io::Error> for EmbeddedError {
    fn from(error: io::Error) -> Self {
        Self(error)
    }
}

impl From<EmbeddedError> for io::Error {
    fn from(error: EmbeddedError) -> Self {
        error.0
    }
}

impl fmt::Display for EmbeddedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl core::error::Error for EmbeddedError {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        self.0.source()
    }
}

macro_rules! shared_kinds {
    ($($kind:ident)*) => {
        impl embedded::Error for EmbeddedError {
            fn kind(&self) -> embedded::ErrorKind {
                match self.0.kind() {
                    $(io::ErrorKind::$kind => embedded::ErrorKind::$kind,)*
                    _ => embedded::ErrorKind::Other,
                }
            }
        }

        /// Keeps the kind and the message. The error itself need not be `Send`, so it stays behind.
        pub(crate) fn io_error(error: impl embedded::Error) -> io::Error {
            let kind = match error.kind() {
                $(embedded::ErrorKind::$kind => io::ErrorKind::$kind,)*
                _ => io::ErrorKind::Other,
            };
            io::Error::new(kind, error.to_string())
        }
    };
}

shared_kinds! {
    NotFound PermissionDenied ConnectionRefused ConnectionReset ConnectionAborted NotConnected
    AddrInUse AddrNotAvailable BrokenPipe AlreadyExists InvalidInput InvalidData TimedOut
    Interrupted Unsupported OutOfMemory WriteZero
}

macro_rules! convert_seek {
    ($name:ident: $from:ident => $to:ident) => {
        pub(crate) fn $name(position: $from::SeekFrom) -> $to::SeekFrom {
            match position {
                $from::SeekFrom::Start(offset) => $to::SeekFrom::Start(offset),
                $from::SeekFrom::End(distance) => $to::SeekFrom::End(distance),
                $from::SeekFrom::Current(distance) => $to::SeekFrom::Current(distance),
            }
        }
    };
}

convert_seek!(io_position: embedded => io);
convert_seek!(embedded_position: io => embedded);
