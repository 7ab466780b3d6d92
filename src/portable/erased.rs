//! A file system and its files as trait objects, so that `fs` needs no type parameter.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::future::ready;
use core::pin::Pin;

use super::{
    ErrorKind, File, FileSystem, Metadata, OpenOptions, Read, Result, Seek, SeekFrom, Write,
};

type Boxed<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// Declares [`AnyFileSystem`] with these methods, each of which calls its namesake.
macro_rules! any_file_system {
    ($(fn $method:ident($($argument:ident: &$type:ty),*) -> $output:ty;)*) => {
        pub(crate) trait AnyFileSystem: Send + Sync {
            /// Also opens a directory for reading, as Unix does.
            fn open<'a>(&'static self, path: &'a str, options: OpenOptions) -> Boxed<'a, Box<dyn AnyFile>>;

            $(fn $method<'a>(&'a self, $($argument: &'a $type),*) -> Boxed<'a, $output>;)*
        }

        impl<S: FileSystem> AnyFileSystem for S {
            fn open<'a>(&'static self, path: &'a str, options: OpenOptions) -> Boxed<'a, Box<dyn AnyFile>> {
                Box::pin(open(self, path, options))
            }

            $(fn $method<'a>(&'a self, $($argument: &'a $type),*) -> Boxed<'a, $output> {
                Box::pin(FileSystem::$method(self, $($argument),*))
            })*
        }
    };
}

any_file_system! {
    fn create_dir(path: &str) -> ();
    fn create_dir_all(path: &str) -> ();
    fn metadata(path: &str) -> Metadata;
    fn read(path: &str) -> Vec<u8>;
    fn read_dir(path: &str) -> Vec<String>;
    fn remove(path: &str) -> ();
    fn remove_dir(path: &str) -> ();
    fn remove_dir_all(path: &str) -> ();
    fn rename(from: &str, to: &str) -> ();
    fn sync_dir(path: &str) -> ();
    fn try_exists(path: &str) -> bool;
    fn write(path: &str, content: &[u8]) -> ();
}

async fn open(
    files: &'static impl FileSystem,
    path: &str,
    options: OpenOptions,
) -> Result<Box<dyn AnyFile>> {
    let error = match FileSystem::open(files, path, options).await {
        Ok(file) => return Ok(Box::new(file)),
        Err(error) => error,
    };
    // File systems differ in how they refuse a directory.
    if !options.writes() && FileSystem::metadata(files, path).await.is_ok_and(|it| it.is_dir()) {
        return Ok(Box::new(Directory { files, path: path.into() }));
    }
    Err(error)
}

pub(crate) trait AnyFile: Send {
    /// Reads once, not counting a call that is interrupted.
    fn read<'a>(&'a mut self, buf: &'a mut [u8]) -> Boxed<'a, usize>;

    /// Writes all of `bytes` and flushes, so that every other handle sees them.
    fn deliver<'a>(&'a mut self, bytes: &'a [u8]) -> Boxed<'a, ()>;

    fn seek(&mut self, to: SeekFrom) -> Boxed<'_, u64>;
    fn sync_all(&mut self) -> Boxed<'_, ()>;
    fn sync_data(&mut self) -> Boxed<'_, ()>;
    fn set_len(&mut self, len: u64) -> Boxed<'_, ()>;
    fn metadata(&mut self) -> Boxed<'_, Metadata>;
}

impl<F: File> AnyFile for F {
    fn read<'a>(&'a mut self, buf: &'a mut [u8]) -> Boxed<'a, usize> {
        Box::pin(async move {
            loop {
                match Read::read(self, buf).await {
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    outcome => return outcome,
                }
            }
        })
    }

    fn deliver<'a>(&'a mut self, bytes: &'a [u8]) -> Boxed<'a, ()> {
        Box::pin(async move {
            Write::write_all(self, bytes).await?;
            Write::flush(self).await
        })
    }

    fn seek(&mut self, to: SeekFrom) -> Boxed<'_, u64> {
        Box::pin(Seek::seek(self, to))
    }

    fn sync_all(&mut self) -> Boxed<'_, ()> {
        Box::pin(File::sync_all(self))
    }

    fn sync_data(&mut self) -> Boxed<'_, ()> {
        Box::pin(File::sync_data(self))
    }

    fn set_len(&mut self, len: u64) -> Boxed<'_, ()> {
        Box::pin(File::set_len(self, len))
    }

    fn metadata(&mut self) -> Boxed<'_, Metadata> {
        Box::pin(File::metadata(self))
    }
}

/// An open directory, which can only be synced and described.
struct Directory {
    files: &'static dyn AnyFileSystem,
    path: String,
}

fn not_a_file<T: Send + 'static>() -> Boxed<'static, T> {
    Box::pin(ready(Err(ErrorKind::IsADirectory.into())))
}

impl AnyFile for Directory {
    fn read<'a>(&'a mut self, _: &'a mut [u8]) -> Boxed<'a, usize> {
        not_a_file()
    }

    fn deliver<'a>(&'a mut self, _: &'a [u8]) -> Boxed<'a, ()> {
        not_a_file()
    }

    fn seek(&mut self, _: SeekFrom) -> Boxed<'_, u64> {
        not_a_file()
    }

    fn sync_all(&mut self) -> Boxed<'_, ()> {
        self.files.sync_dir(&self.path)
    }

    fn sync_data(&mut self) -> Boxed<'_, ()> {
        self.sync_all()
    }

    fn set_len(&mut self, _: u64) -> Boxed<'_, ()> {
        not_a_file()
    }

    fn metadata(&mut self) -> Boxed<'_, Metadata> {
        self.files.metadata(&self.path)
    }
}
