//! The error of an I/O operation.

use alloc::boxed::Box;
use alloc::collections::TryReserveError;
use core::{error, fmt, result};

/// The result of an I/O operation. With std it is `std::io::Result`.
pub type Result<T> = result::Result<T, Error>;

macro_rules! kinds {
    ($($kind:ident: $meaning:literal,)*) => {
        /// What sort of thing went wrong. With std it is `std::io::ErrorKind`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum ErrorKind {
            $(#[doc = concat!("Shown as \"", $meaning, "\".")] $kind,)*
        }

        impl fmt::Display for ErrorKind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$kind => $meaning,)*
                })
            }
        }
    };
}

// The kinds that std has in our oldest Rust, shown as std shows them.
kinds! {
    NotFound: "entity not found",
    PermissionDenied: "permission denied",
    ConnectionRefused: "connection refused",
    ConnectionReset: "connection reset",
    HostUnreachable: "host unreachable",
    NetworkUnreachable: "network unreachable",
    ConnectionAborted: "connection aborted",
    NotConnected: "not connected",
    AddrInUse: "address in use",
    AddrNotAvailable: "address not available",
    NetworkDown: "network down",
    BrokenPipe: "broken pipe",
    AlreadyExists: "entity already exists",
    WouldBlock: "operation would block",
    NotADirectory: "not a directory",
    IsADirectory: "is a directory",
    DirectoryNotEmpty: "directory not empty",
    ReadOnlyFilesystem: "read-only filesystem or storage medium",
    StaleNetworkFileHandle: "stale network file handle",
    InvalidInput: "invalid input parameter",
    InvalidData: "invalid data",
    TimedOut: "timed out",
    WriteZero: "write zero",
    StorageFull: "no storage space",
    NotSeekable: "seek on unseekable file",
    QuotaExceeded: "quota exceeded",
    FileTooLarge: "file too large",
    ResourceBusy: "resource busy",
    ExecutableFileBusy: "executable file busy",
    Deadlock: "deadlock",
    CrossesDevices: "cross-device link or rename",
    TooManyLinks: "too many links",
    ArgumentListTooLong: "argument list too long",
    Interrupted: "operation interrupted",
    Unsupported: "unsupported",
    UnexpectedEof: "unexpected end of file",
    OutOfMemory: "out of memory",
    Other: "other error",
}

/// A failed I/O operation: a [kind](ErrorKind), and perhaps an inner error that tells more. With
/// std it is `std::io::Error`.
pub struct Error {
    kind: ErrorKind,
    inner: Option<Box<dyn error::Error + Send + Sync>>,
}

impl Error {
    /// Makes an error from a message or from another error. `kind.into()` makes one without
    /// allocating.
    pub fn new<E: Into<Box<dyn error::Error + Send + Sync>>>(kind: ErrorKind, error: E) -> Self {
        Self { kind, inner: Some(error.into()) }
    }

    /// Makes an error of the kind [`Other`](ErrorKind::Other).
    pub fn other<E: Into<Box<dyn error::Error + Send + Sync>>>(error: E) -> Self {
        Self::new(ErrorKind::Other, error)
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The operating system's code for the error. Without std there never is one.
    pub fn raw_os_error(&self) -> Option<i32> {
        None
    }

    /// The inner error, if there is one.
    pub fn get_ref(&self) -> Option<&(dyn error::Error + Send + Sync + 'static)> {
        self.inner.as_deref()
    }

    /// The inner error, if there is one, for changing in place.
    pub fn get_mut(&mut self) -> Option<&mut (dyn error::Error + Send + Sync + 'static)> {
        self.inner.as_deref_mut()
    }

    /// Returns the inner error, if there is one.
    pub fn into_inner(self) -> Option<Box<dyn error::Error + Send + Sync>> {
        self.inner
    }

    /// Returns the inner error if it is an `E`, and otherwise gives `self` back.
    pub fn downcast<E: error::Error + Send + Sync + 'static>(self) -> result::Result<E, Self> {
        match self.inner.map(|inner| inner.downcast::<E>()) {
            Some(Ok(inner)) => Ok(*inner),
            other => Err(Self { kind: self.kind, inner: other.and_then(result::Result::err) }),
        }
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self { kind, inner: None }
    }
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        ErrorKind::OutOfMemory.into()
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.inner {
            Some(inner) => {
                f.debug_struct("Custom").field("kind", &self.kind).field("error", inner).finish()
            }
            None => f.debug_tuple("Kind").field(&self.kind).finish(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.inner {
            Some(inner) => inner.fmt(f),
            None => self.kind.fmt(f),
        }
    }
}

impl error::Error for Error {
    // The inner error is already the message.
    fn source(&self) -> Option<&(dyn error::Error + 'static)> {
        self.inner.as_ref()?.source()
    }
}
