//! The choices for opening a file.

use super::paths::at_path;
use super::{File, Path};
use crate::{io, portable};

/// Says how to open a [`File`].
#[derive(Clone, Debug, Default)]
pub struct OpenOptions(portable::OpenOptions);

macro_rules! setters {
    ($($(#[$doc:meta])* $option:ident,)*) => {$(
        $(#[$doc])*
        pub fn $option(&mut self, $option: bool) -> &mut OpenOptions {
            self.0 = self.0.$option($option);
            self
        }
    )*};
}

impl OpenOptions {
    /// Starts with every option off.
    pub fn new() -> OpenOptions {
        Self::default()
    }

    setters! {
        /// Whether the file may be read.
        read,
        /// Whether the file may be written. Writes start at its beginning, over what is there.
        write,
        /// Whether the file may be written, with each write going to its end.
        append,
        /// Whether to empty a file that exists. Needs [`write`](Self::write).
        truncate,
        /// Whether to create a missing file. Needs [`write`](Self::write) or
        /// [`append`](Self::append).
        create,
        /// Whether to create the file, and fail if anything is at its path. Overrides
        /// [`create`](Self::create) and [`truncate`](Self::truncate).
        create_new,
    }

    /// Opens the file at `path`. A directory can be opened for reading, in order to sync it.
    ///
    /// # Errors
    ///
    /// `InvalidInput` if the options contradict each other, and otherwise those of the file system.
    pub async fn open(&self, path: impl AsRef<Path>) -> io::Result<File> {
        let options = self.0;
        options.check()?;
        let opening =
            at_path(path.as_ref(), async move |files, path| files.open(&path, options).await);
        opening.await.map(File::new)
    }
}
