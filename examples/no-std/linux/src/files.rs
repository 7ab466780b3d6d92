//! The portable file traits on libc. Each call blocks its worker, while the others carry on.

use alloc::ffi::CString;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::{CStr, c_int};
use core::mem::MaybeUninit;

use tokaido::portable::{
    Error, ErrorKind, File, FileSystem, Metadata, OpenOptions, Read, Result, Seek, SeekFrom, Write,
};

/// Calls a libc function that returns a count, or else -1 with `errno` set.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: each caller passes its own descriptor, C strings, and buffers with their lengths.
        match u64::try_from(unsafe { libc::$function($($argument),*) }) {
            Ok(count) => Ok(count),
            Err(_) => Err(last_error(stringify!($function))),
        }
    };
}

fn last_error(function: &str) -> Error {
    // SAFETY: libc returns the address of this thread's `errno`.
    let code = unsafe { *libc::__errno_location() };
    let kind = match code {
        libc::ENOENT => ErrorKind::NotFound,
        libc::EEXIST => ErrorKind::AlreadyExists,
        libc::EACCES | libc::EPERM => ErrorKind::PermissionDenied,
        libc::ENOTDIR => ErrorKind::NotADirectory,
        libc::EISDIR => ErrorKind::IsADirectory,
        libc::EINVAL => ErrorKind::InvalidInput,
        libc::EINTR => ErrorKind::Interrupted,
        libc::ENOSPC => ErrorKind::StorageFull,
        _ => ErrorKind::Other,
    };
    Error::new(kind, format!("{function}: {kind} (errno {code})"))
}

fn c_path(path: &str) -> Result<CString> {
    CString::new(path).map_err(|cause| Error::new(ErrorKind::InvalidInput, cause))
}

fn offset(value: impl TryInto<libc::off_t>) -> Result<libc::off_t> {
    value.try_into().map_err(|_| Error::new(ErrorKind::InvalidInput, "the offset is too large"))
}

/// Describes what `stat` or `fstat` finds.
fn describe(stat: impl FnOnce(*mut libc::stat) -> Result<u64>) -> Result<Metadata> {
    let mut found = MaybeUninit::zeroed();
    stat(found.as_mut_ptr())?;
    // SAFETY: it holds only numbers, and was zeroed.
    let found = unsafe { found.assume_init() };
    Ok(match found.st_mode & libc::S_IFMT {
        libc::S_IFREG => Metadata::file(found.st_size as u64),
        libc::S_IFDIR => Metadata::directory(),
        _ => Metadata::special(found.st_size as u64),
    })
}

pub struct Files;

impl FileSystem for Files {
    type File = Descriptor;

    async fn open(&self, path: &str, options: OpenOptions) -> Result<Descriptor> {
        options.check()?;
        let flags = [
            (options.reads() && options.writes(), libc::O_RDWR),
            (!options.reads(), libc::O_WRONLY),
            (options.appends(), libc::O_APPEND),
            (options.truncates(), libc::O_TRUNC),
            (options.creates(), libc::O_CREAT),
            (options.creates_new(), libc::O_EXCL),
        ];
        let flags =
            flags.iter().filter(|(on, _)| *on).fold(libc::O_CLOEXEC, |all, (_, flag)| all | flag);
        call!(open(c_path(path)?.as_ptr(), flags, 0o666)).map(|fd| Descriptor(fd as c_int))
    }

    async fn metadata(&self, path: &str) -> Result<Metadata> {
        describe(|found| call!(stat(c_path(path)?.as_ptr(), found)))
    }

    async fn remove(&self, path: &str) -> Result<()> {
        call!(unlink(c_path(path)?.as_ptr())).map(drop)
    }

    async fn rename(&self, from: &str, to: &str) -> Result<()> {
        call!(rename(c_path(from)?.as_ptr(), c_path(to)?.as_ptr())).map(drop)
    }

    async fn create_dir(&self, path: &str) -> Result<()> {
        call!(mkdir(c_path(path)?.as_ptr(), 0o777)).map(drop)
    }

    async fn create_dir_all(&self, path: &str) -> Result<()> {
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        for folder in ends.filter(|end| *end > 0).map(|end| &path[..end]) {
            let made = self.create_dir(folder).await;
            if !self.metadata(folder).await.is_ok_and(|found| found.is_dir()) {
                made?;
            }
        }
        Ok(())
    }

    // There is no `sync_dir`, because `open` takes a directory too.
    async fn read_dir(&self, path: &str) -> Result<Vec<String>> {
        let (mut listing, mut names) = (Listing::open(path)?, Vec::new());
        while let Some(name) = listing.next_name()? {
            let name = name.to_str().map_err(|cause| Error::new(ErrorKind::InvalidData, cause))?;
            names.extend((!matches!(name, "." | "..")).then(|| name.into()));
        }
        Ok(names)
    }
}

struct Listing(*mut libc::DIR);

impl Listing {
    fn open(path: &str) -> Result<Self> {
        // SAFETY: the path is a C string.
        let directory = unsafe { libc::opendir(c_path(path)?.as_ptr()) };
        if directory.is_null() { Err(last_error("opendir")) } else { Ok(Self(directory)) }
    }

    fn next_name(&mut self) -> Result<Option<&CStr>> {
        // SAFETY: the directory is open, and an entry's name is a C string until the next call.
        unsafe {
            *libc::__errno_location() = 0;
            match libc::readdir(self.0) {
                entry if !entry.is_null() => {
                    Ok(Some(CStr::from_ptr((&raw const (*entry).d_name).cast())))
                }
                _ if *libc::__errno_location() == 0 => Ok(None),
                _ => Err(last_error("readdir")),
            }
        }
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        let _ = call!(closedir(self.0));
    }
}

pub struct Descriptor(c_int);

impl Read for Descriptor {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize> {
        call!(read(self.0, buf.as_mut_ptr().cast(), buf.len())).map(|count| count as usize)
    }
}

impl Write for Descriptor {
    async fn write(&mut self, buf: &[u8]) -> Result<usize> {
        call!(write(self.0, buf.as_ptr().cast(), buf.len())).map(|count| count as usize)
    }

    async fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

impl Seek for Descriptor {
    async fn seek(&mut self, position: SeekFrom) -> Result<u64> {
        let (distance, origin) = match position {
            SeekFrom::Start(distance) => (offset(distance)?, libc::SEEK_SET),
            SeekFrom::End(distance) => (offset(distance)?, libc::SEEK_END),
            SeekFrom::Current(distance) => (offset(distance)?, libc::SEEK_CUR),
        };
        call!(lseek(self.0, distance, origin))
    }
}

impl File for Descriptor {
    async fn sync_all(&mut self) -> Result<()> {
        call!(fsync(self.0)).map(drop)
    }

    async fn sync_data(&mut self) -> Result<()> {
        call!(fdatasync(self.0)).map(drop)
    }

    async fn set_len(&mut self, len: u64) -> Result<()> {
        call!(ftruncate(self.0, offset(len)?)).map(drop)
    }

    async fn metadata(&mut self) -> Result<Metadata> {
        describe(|found| call!(fstat(self.0, found)))
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        let _ = call!(close(self.0));
    }
}
