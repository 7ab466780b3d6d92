//! The choices for opening a file.

#[cfg(unix)]
use std::os::unix::fs::OpenOptionsExt;
#[cfg(windows)]
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::{fmt, io};

use super::{File, call};

/// Says how to open a [`File`], as [`std::fs::OpenOptions`] does.
///
/// ```
/// use tokaido::fs::{self, OpenOptions};
/// use tokaido::io::AsyncWriteExt;
///
/// # #[tokaido::main]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("log");
/// for line in ["one\n", "two\n"] {
///     let mut log = OpenOptions::new().append(true).create(true).open(&path).await?;
///     log.write_all(line.as_bytes()).await?;
///     log.flush().await?;
/// }
/// assert_eq!(fs::read_to_string(&path).await?, "one\ntwo\n");
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct OpenOptions {
    std: std::fs::OpenOptions,
}

impl OpenOptions {
    /// Starts with every option off.
    pub fn new() -> OpenOptions {
        OpenOptions { std: std::fs::OpenOptions::new() }
    }

    /// Whether the file may be read.
    pub fn read(&mut self, read: bool) -> &mut OpenOptions {
        self.std.read(read);
        self
    }

    /// Whether the file may be written. Writes start at its beginning, over what is there.
    ///
    /// Without [`truncate`](Self::truncate), the end of the old contents stays.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::fs::OpenOptions;
    /// use tokaido::fs;
    /// use tokaido::io::AsyncWriteExt;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("notes.txt");
    /// fs::write(&path, "123456").await?;
    /// let mut file = OpenOptions::new().write(true).open(&path).await?;
    /// file.write_all(b"ab").await?;
    /// file.flush().await?;
    /// assert_eq!(fs::read_to_string(&path).await?, "ab3456");
    /// # Ok(())
    /// # }
    /// ```
    pub fn write(&mut self, write: bool) -> &mut OpenOptions {
        self.std.write(write);
        self
    }

    /// Whether the file may be written, with each write going to its end.
    ///
    /// It does not create a missing file. Add [`create`](Self::create) for that.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::fs::{self, OpenOptions};
    /// use tokaido::io::AsyncWriteExt;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("notes.txt");
    /// for line in ["started\n", "stopped\n"] {
    ///     let mut log = OpenOptions::new().append(true).create(true).open(&path).await?;
    ///     log.write_all(line.as_bytes()).await?;
    ///     log.flush().await?;
    /// }
    /// assert_eq!(fs::read_to_string(&path).await?, "started\nstopped\n");
    /// # Ok(())
    /// # }
    /// ```
    pub fn append(&mut self, append: bool) -> &mut OpenOptions {
        self.std.append(append);
        self
    }

    /// Whether to empty a file that exists. Needs [`write`](Self::write).
    pub fn truncate(&mut self, truncate: bool) -> &mut OpenOptions {
        self.std.truncate(truncate);
        self
    }

    /// Whether to create a missing file. Needs [`write`](Self::write) or [`append`](Self::append).
    pub fn create(&mut self, create: bool) -> &mut OpenOptions {
        self.std.create(create);
        self
    }

    /// Whether to create the file, and fail if anything is at its path, in one atomic step.
    /// Overrides [`create`](Self::create) and [`truncate`](Self::truncate).
    pub fn create_new(&mut self, create_new: bool) -> &mut OpenOptions {
        self.std.create_new(create_new);
        self
    }

    /// Opens the file at `path`, once the writes that any [`File`] has accepted for it are made.
    ///
    /// The errors are those of [`std::fs::OpenOptions::open`].
    ///
    /// The usual ones are `NotFound`, `PermissionDenied` and `AlreadyExists`. Options that make no
    /// sense together, such as `create` without `write` or `append`, give `InvalidInput`.
    pub async fn open(&self, path: impl AsRef<Path>) -> io::Result<File> {
        let options = self.std.clone();
        call::at_path(path.as_ref(), move |path| options.open(path).map(File::opened)).await
    }
}

#[cfg(unix)]
impl OpenOptions {
    /// The permission bits of a file that is created, before the umask. The default is `0o666`.
    ///
    /// A file that exists already keeps its permissions. For a secret, add
    /// [`create_new`](Self::create_new).
    ///
    /// # Examples
    ///
    /// ```
    /// use std::os::unix::fs::PermissionsExt;
    /// use tokaido::fs::OpenOptions;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("notes.txt");
    /// let key = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path).await?;
    /// assert_eq!(key.metadata().await?.permissions().mode() & 0o077, 0);
    /// # Ok(())
    /// # }
    /// ```
    pub fn mode(&mut self, mode: u32) -> &mut OpenOptions {
        self.std.mode(mode);
        self
    }

    /// Further flags for `open(2)`, in place of those set before. Access mode bits are ignored.
    pub fn custom_flags(&mut self, flags: i32) -> &mut OpenOptions {
        self.std.custom_flags(flags);
        self
    }
}

#[cfg(windows)]
impl OpenOptions {
    /// `CreateFile`'s `dwDesiredAccess`, in place of what `read`, `write` and `append` imply.
    pub fn access_mode(&mut self, access: u32) -> &mut OpenOptions {
        self.std.access_mode(access);
        self
    }

    /// `CreateFile`'s `dwShareMode`. By default others may read, write and delete the file.
    pub fn share_mode(&mut self, share: u32) -> &mut OpenOptions {
        self.std.share_mode(share);
        self
    }

    /// Further `FILE_FLAG_*` bits for `CreateFile`, in place of those set before.
    pub fn custom_flags(&mut self, flags: u32) -> &mut OpenOptions {
        self.std.custom_flags(flags);
        self
    }

    /// The `FILE_ATTRIBUTE_*` bits of a file that is created.
    pub fn attributes(&mut self, attributes: u32) -> &mut OpenOptions {
        self.std.attributes(attributes);
        self
    }

    /// The `SECURITY_*` bits, which limit how a named pipe's server may act for this process.
    pub fn security_qos_flags(&mut self, flags: u32) -> &mut OpenOptions {
        self.std.security_qos_flags(flags);
        self
    }
}

impl From<std::fs::OpenOptions> for OpenOptions {
    fn from(options: std::fs::OpenOptions) -> OpenOptions {
        OpenOptions { std: options }
    }
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for OpenOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("OpenOptions").field(&self.std).finish()
    }
}
