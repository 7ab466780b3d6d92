//! The error that ends a command.

use std::fmt::{self, Display};
use std::path::Path;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a command could not do its job, in words for the user.
#[derive(Debug)]
pub(crate) struct Error(pub(crate) String);

impl Error {
    /// "cannot `verb` `path`: `cause`".
    pub(crate) fn file(verb: &str, path: &Path, cause: impl Display) -> Self {
        Self(format!("cannot {verb} {}: {cause}", path.display()))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
