//! What a file shares with its clones and its jobs.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::{mem, ptr};

use bytes::Bytes;

use super::super::job::FileKey;
use crate::io;
use crate::io::write_failure::WriteFailure;
use crate::portable::erased::AnyFile;
use crate::portable::{self, ErrorKind, SeekFrom};
use crate::sync::{Mutex, MutexGuard};
use crate::sys::sync::Lock;

pub(super) struct Shared {
    /// Only jobs lock it, and those of one file run one at a time.
    file: Mutex<Box<dyn AnyFile>>,
    /// What the last read gave and nobody has taken. No bytes at all are the end of the file.
    unread: Lock<Option<portable::Result<Bytes>>>,
    write_failure: Lock<WriteFailure>,
}

impl Shared {
    pub(super) fn new(file: Box<dyn AnyFile>) -> Self {
        Self { file: Mutex::new(file), unread: Lock::new(None), write_failure: Lock::default() }
    }

    /// No other file has this address while a job on this one runs, since that keeps `self` alive.
    pub(super) fn key(&self) -> FileKey {
        FileKey(ptr::from_ref(self).addr())
    }

    pub(super) async fn file(&self) -> MutexGuard<'_, Box<dyn AnyFile>> {
        self.file.lock().await
    }

    /// The file, with its position moved back over the bytes that nobody has taken.
    pub(super) async fn rewound(&self) -> portable::Result<MutexGuard<'_, Box<dyn AnyFile>>> {
        let mut file = self.file().await;
        let unread = self.unread.with(Option::take).and_then(Result::ok).unwrap_or_default();
        if !unread.is_empty() {
            file.seek(SeekFrom::Current(-(unread.len() as i64))).await?;
        }
        Ok(file)
    }

    /// Reads up to `wanted` bytes, for [`take_unread`](Self::take_unread) to hand out.
    pub(super) async fn read(&self, wanted: usize) {
        let read = async {
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(wanted).map_err(|_| ErrorKind::OutOfMemory)?;
            bytes.resize(wanted, 0);
            let count = fill(&mut **self.rewound().await?, &mut bytes).await?;
            bytes.truncate(count);
            Ok(bytes.into())
        };
        let outcome = read.await;
        self.unread.with(|unread| unread.replace(outcome));
    }

    /// Takes up to `limit` bytes of what the last read gave, or its error.
    pub(super) fn take_unread(&self, limit: usize) -> Option<portable::Result<Bytes>> {
        self.unread.with(|unread| match unread {
            Some(Ok(bytes)) if bytes.len() > limit => Some(Ok(bytes.split_to(limit))),
            _ => unread.take(),
        })
    }

    /// Writes all of `bytes`, and keeps a failure for the next operation.
    pub(super) async fn write(&self, bytes: &[u8]) {
        if let Err(error) = async { self.rewound().await?.deliver(bytes).await }.await {
            let failure = WriteFailure::new(Some(error.into()));
            self.write_failure.with(|kept| mem::replace(kept, failure));
        }
    }

    pub(super) fn take_write_failure(&self) -> io::Result<()> {
        self.write_failure.with(WriteFailure::take)
    }

    pub(super) fn mention_write_failure(&self) -> io::Result<()> {
        self.write_failure.with(WriteFailure::mention)
    }
}

/// Reads into `buf`. Programs count on a regular file's read being short only at its end, which a
/// driver that stops at each sector does not give them.
async fn fill(file: &mut dyn AnyFile, buf: &mut [u8]) -> portable::Result<usize> {
    let mut filled = file.read(buf).await?;
    if (1..buf.len()).contains(&filled) && file.metadata().await.is_ok_and(|it| it.is_file()) {
        // The bytes so far have to be handed out. The next read meets the error again.
        while let Ok(count @ 1..) = file.read(&mut buf[filled..]).await {
            filled += count;
            if filled == buf.len() {
                break;
            }
        }
    }
    Ok(filled)
}
