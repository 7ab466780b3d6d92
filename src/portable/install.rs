//! The file system that `fs` uses without std.

use core::fmt;

use super::FileSystem;
#[cfg(not(feature = "std"))]
use {super::Pool, super::erased::AnyFileSystem, crate::sys::once::Once, alloc::boxed::Box};

#[cfg(not(feature = "std"))]
pub(super) static INSTALLED: Once<Installed> = Once::new();

#[cfg(not(feature = "std"))]
pub(super) struct Installed {
    files: Box<dyn AnyFileSystem>,
    /// Reached through a pointer, so that a program without files does not link it.
    pub(super) finish_writes: fn(&Pool, usize),
}

#[cfg(not(feature = "std"))]
#[inline]
pub(crate) fn installed() -> Option<&'static dyn AnyFileSystem> {
    INSTALLED.get().map(|installed| &*installed.files)
}

/// Supplies the file system that this module uses where there is no std.
///
/// Only the final binary calls this, once, before the first use of a file.
///
/// ```
/// use tokaido::portable::MemoryFileSystem;
///
/// if let Err(error) = tokaido::fs::set_file_system(MemoryFileSystem::new()) {
///     println!("using the files that are there already: {error}");
/// }
/// ```
///
/// # Errors
///
/// If there is a file system already. With std there always is: the operating system's.
pub fn set_file_system(files: impl FileSystem + 'static) -> Result<(), SetFileSystemError> {
    #[cfg(not(feature = "std"))]
    return INSTALLED
        .set(Installed { files: Box::new(files), finish_writes: Pool::finish_writes })
        .map_err(|_| SetFileSystemError(()));
    #[cfg(feature = "std")]
    {
        drop(files);
        Err(SetFileSystemError(()))
    }
}

/// [`set_file_system`] came too late: there is a file system already. With std there always is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SetFileSystemError(());

impl fmt::Display for SetFileSystemError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if cfg!(feature = "std") {
            "the file system cannot be set: with the feature `std`, it is the operating system's"
        } else {
            "the file system has been set already"
        })
    }
}

impl core::error::Error for SetFileSystemError {}
