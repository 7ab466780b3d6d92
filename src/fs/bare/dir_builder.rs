//! The choices for creating a directory.

use super::{Path, create_dir, create_dir_all};
use crate::io;

/// Says how to create a directory.
#[derive(Debug, Default)]
pub struct DirBuilder {
    recursive: bool,
}

impl DirBuilder {
    /// Starts without recursion.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to act as [`create_dir_all`] does, and not as [`create_dir`].
    pub fn recursive(&mut self, recursive: bool) -> &mut Self {
        self.recursive = recursive;
        self
    }

    /// Creates the directory at `path`.
    pub async fn create(&self, path: impl AsRef<Path>) -> io::Result<()> {
        if self.recursive { create_dir_all(path).await } else { create_dir(path).await }
    }
}
