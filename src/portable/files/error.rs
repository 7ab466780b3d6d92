//! The error of the portable traits.

use alloc::boxed::Box;
use core::fmt;

use crate::io;

type Cause = Box<dyn core::error::Error + Send + Sync>;

/// The result of a portable I/O operation.
pub type Result<T> = core::result::Result<T, Error>;

macro_rules! kinds {
    ($($kind:ident: $meaning:literal,)*) => {
        /// What sort of thing went wrong. Each kind converts to and from the [`io::ErrorKind`] of
        /// the same name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

        impl From<io::ErrorKind> for ErrorKind {
            fn from(kind: io::ErrorKind) -> Self {
                match kind {
                    $(io::ErrorKind::$kind => Self::$kind,)*
                    _ => Self::Other,
                }
            }
        }

        impl From<ErrorKind> for io::ErrorKind {
            fn from(kind: ErrorKind) -> Self {
                match kind {
                    $(ErrorKind::$kind => Self::$kind,)*
                }
            }
        }
    };
}

kinds! {
    NotFound: "no such file or directory",
    PermissionDenied: "permission denied",
    AlreadyExists: "it already exists",
    NotADirectory: "not a directory",
    IsADirectory: "it is a directory",
    DirectoryNotEmpty: "the directory is not empty",
    ReadOnlyFilesystem: "the file system is read-only",
    StorageFull: "the storage is full",
    QuotaExceeded: "the quota is used up",
    FileTooLarge: "the file is too large",
    NotSeekable: "the stream cannot seek",
    ResourceBusy: "the resource is busy",
    CrossesDevices: "the paths are on different devices",
    TooManyLinks: "too many links",
    StaleNetworkFileHandle: "the network file handle is stale",
    InvalidInput: "invalid input",
    InvalidData: "invalid data",
    UnexpectedEof: "the stream ended too soon",
    WriteZero: "the writer takes no more bytes",
    Interrupted: "the operation was interrupted",
    WouldBlock: "the operation would block",
    TimedOut: "the operation timed out",
    BrokenPipe: "the pipe is broken",
    ConnectionRefused: "the connection was refused",
    ConnectionReset: "the connection was reset",
    ConnectionAborted: "the connection was aborted",
    NotConnected: "not connected",
    OutOfMemory: "out of memory",
    Unsupported: "the operation is not supported",
    Other: "an error of another kind",
}

/// A failed portable I/O operation: a [kind](ErrorKind), and perhaps a cause.
///
/// It converts to and from [`io::Error`], so `?` works both ways. The kind is kept. An error that
/// came from there goes back as it was, with its OS code, even if its kind is only `Other` here.
///
/// ```
/// use tokaido::portable::{Error, ErrorKind};
///
/// let error = Error::new(ErrorKind::StorageFull, "no erased sector is left");
/// assert_eq!(error.to_string(), "no erased sector is left");
/// assert_eq!(std::io::Error::from(error).kind(), std::io::ErrorKind::StorageFull);
/// ```
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    cause: Option<Cause>,
}

impl Error {
    /// An error with a cause: a message or another error. `kind.into()` makes one without
    /// allocating.
    pub fn new(
        kind: ErrorKind,
        cause: impl Into<Box<dyn core::error::Error + Send + Sync>>,
    ) -> Self {
        Self { kind, cause: Some(cause.into()) }
    }

    /// An error of the kind [`Other`](ErrorKind::Other).
    pub fn other(cause: impl Into<Box<dyn core::error::Error + Send + Sync>>) -> Self {
        Self::new(ErrorKind::Other, cause)
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause, if there is one.
    pub fn get_ref(&self) -> Option<&(dyn core::error::Error + Send + Sync + 'static)> {
        self.cause.as_deref()
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self { kind, cause: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Some(cause) => cause.fmt(f),
            None => self.kind.fmt(f),
        }
    }
}

impl core::error::Error for Error {
    // The cause is already the message.
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        self.cause.as_ref()?.source()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(error.kind().into(), error)
    }
}

impl From<Error> for io::Error {
    fn from(Error { kind, cause }: Error) -> Self {
        match cause.map(|cause| cause.downcast::<Self>()) {
            Some(Ok(original)) if kind == original.kind().into() => *original,
            Some(Ok(relabelled)) => Self::new(kind.into(), *relabelled),
            Some(Err(cause)) => Self::new(kind.into(), cause),
            None => io::ErrorKind::from(kind).into(),
        }
    }
}
