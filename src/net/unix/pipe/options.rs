use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use super::{Receiver, Sender, require_pipe};

/// Opens a FIFO file, without waiting for its other end.
///
/// # Examples
///
/// ```
/// use tokaido::io::{AsyncReadExt, AsyncWriteExt};
/// use tokaido::net::unix::pipe::OpenOptions;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let fifo = folder.path().join("fifo");
/// # assert!(std::process::Command::new("mkfifo").arg(&fifo).status()?.success());
/// let mut receiver = OpenOptions::new().open_receiver(&fifo)?;
/// let mut sender = OpenOptions::new().open_sender(&fifo)?;
/// sender.write_u8(3).await?;
/// assert_eq!(receiver.read_u8().await?, 3);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    read_write: bool,
    unchecked: bool,
}

impl OpenOptions {
    /// Makes options that open one direction, and check that the file is a FIFO.
    pub fn new() -> OpenOptions {
        Self::default()
    }

    /// Sets whether to open the FIFO for both reading and writing.
    ///
    /// Such a sender opens before there is a reader. Such a receiver never reaches the end of the
    /// file, so it can serve one writer after another.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    pub fn read_write(&mut self, value: bool) -> &mut Self {
        self.read_write = value;
        self
    }

    /// Sets whether to skip the check that the file is a FIFO.
    pub fn unchecked(&mut self, value: bool) -> &mut Self {
        self.unchecked = value;
        self
    }

    /// Opens the FIFO at `path` for reading. Any other kind of file gives `InvalidInput`.
    #[track_caller]
    pub fn open_receiver<P: AsRef<Path>>(&self, path: P) -> io::Result<Receiver> {
        Receiver::from_file_unchecked(self.open(File::options().read(true), path.as_ref())?)
    }

    /// Opens the FIFO at `path` for writing. Any other kind of file gives `InvalidInput`.
    ///
    /// While the FIFO has no reader, it fails with the system's `ENXIO`.
    #[track_caller]
    pub fn open_sender<P: AsRef<Path>>(&self, path: P) -> io::Result<Sender> {
        Sender::from_file_unchecked(self.open(File::options().write(true), path.as_ref())?)
    }

    fn open(&self, access: &mut std::fs::OpenOptions, path: &Path) -> io::Result<File> {
        if self.read_write {
            access.read(true).write(true);
        }
        let file = access.custom_flags(libc::O_NONBLOCK).open(path)?;
        if !self.unchecked {
            require_pipe(&file)?;
        }
        Ok(file)
    }
}
