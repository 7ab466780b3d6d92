//! Reads that are proved to wait for no disk.
//!
//! `RWF_NOWAIT` alone is no proof. Such a read still starts readahead, which waits for room in the
//! disk's queue, and it still stores the time of access, which waits for the journal. Even a hit
//! may start readahead, for pages far ahead. So the whole file has to be in memory.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use libc::c_long;

use super::Local;
use super::mount::{Atime, Kind};
use crate::sys::fs::{Source, read_more};

/// Counting so many cached bytes costs less than a trip to another thread.
const SWEEP: u64 = 1 << 20;

impl Local {
    /// Reads until `bytes` has a length of `total` or the file ends, and tells whether it got
    /// there. It stops early, mostly before it has read anything, where it might have to wait.
    ///
    /// If the cursor `is_shared`, another handle may use it too.
    pub(crate) fn read_cached(
        &self,
        file: &File,
        is_shared: bool,
        bytes: &mut Vec<u8>,
        total: usize,
    ) -> bool {
        let (flags, atime) = match self.mount.kind {
            // The flag covers a page that is still on its way, and the lock of a writer.
            Kind::Disk => (libc::RWF_NOWAIT, self.mount.atime),
            // It refuses the flag, and has its times in memory.
            Kind::Memory => (0, Atime::Never),
            // An overlay does not show which pages are cached.
            Kind::Overlay(_) | Kind::Other => return false,
        };
        let is_ready = |about: Metadata| {
            keeps_atime(atime, &about) && self.is_cached(file, about.len(), total)
        };
        if !has_plain_reads(file, is_shared) || !file.metadata().is_ok_and(is_ready) {
            return false;
        }
        // A short read may be at the file's end, or at a page that is not ready: the next tells.
        while bytes.len() < total {
            match read_more(&mut Flagged { file, flags }, bytes, total) {
                Ok(0) => break,
                Ok(_) => {}
                // If the fault is in the file, an ordinary read will meet it too.
                Err(_) => return false,
            }
        }
        true
    }

    /// Whether the file, which has `len` bytes, is in memory for a read of `total` more.
    ///
    /// Counting a large file takes too long for one read. So each read sweeps a part of it, and
    /// takes its trip. Once all has been found, a read counts only its own pages. A miss starts
    /// afresh.
    fn is_cached(&self, file: &File, len: u64, total: usize) -> bool {
        if len <= SWEEP {
            return has_pages(file, 0..len);
        }
        let start = self.swept.load(Relaxed).min(len);
        let end = len.min(start + SWEEP);
        let has_own_pages = |mut file: &File| {
            let from = file.stream_position();
            from.is_ok_and(|from| has_pages(file, from..len.min(from + total as u64)))
        };
        let is_hit = has_pages(file, start..end) && (end < len || has_own_pages(file));
        self.swept.store(if is_hit { end } else { 0 }, Relaxed);
        is_hit && end == len
    }
}

/// A direct read goes to the disk. And a shared cursor is locked while another handle writes.
fn has_plain_reads(file: &File, is_shared: bool) -> bool {
    // SAFETY: `F_GETFL` takes no argument, and `file` keeps the descriptor open.
    let flags = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETFL) };
    let is_read_only = flags & libc::O_ACCMODE == libc::O_RDONLY;
    flags != -1 && flags & libc::O_DIRECT == 0 && (is_read_only || !is_shared)
}

/// Whether a read leaves the time of access as it is.
fn keeps_atime(rule: Atime, about: &Metadata) -> bool {
    /// A day, less a margin.
    const FRESH: Duration = Duration::from_secs(24 * 3600 - 60);

    let is_fresh = |time: SystemTime| time.elapsed().is_ok_and(|age| age < FRESH);
    let accessed = (about.atime(), about.atime_nsec());
    let changed = (about.mtime(), about.mtime_nsec()).max((about.ctime(), about.ctime_nsec()));
    match rule {
        Atime::Never => true,
        Atime::Relative => accessed > changed && about.accessed().is_ok_and(is_fresh),
        Atime::Always => false,
    }
}

/// Whether these bytes are in memory. Only a file's owner or a writer is told.
fn has_pages(file: &File, bytes: Range<u64>) -> bool {
    /// `libc` lacks it for most processors. New calls are numbered alike on all of them.
    const SYS_CACHESTAT: c_long = libc::SYS_openat2 + 14;

    if bytes.is_empty() {
        return true;
    }
    // The kernel's `struct cachestat_range`, and its `struct cachestat`, which begins with the
    // number of cached pages.
    let (range, mut counts) = ([bytes.start, bytes.end - bytes.start], [0_u64; 5]);
    let fd = c_long::from(file.as_raw_fd());
    // SAFETY: both pointers are valid for their structs, and `file` keeps the descriptor open.
    // `sysconf` takes no pointer.
    let (status, page_size) = unsafe {
        let status =
            libc::syscall(SYS_CACHESTAT, fd, &raw const range, &raw mut counts, 0 as c_long);
        (status, libc::sysconf(libc::_SC_PAGESIZE) as u64)
    };
    status == 0 && counts[0] == bytes.end.div_ceil(page_size) - bytes.start / page_size
}

/// Reads at a file's cursor, with the flags of `preadv2`.
struct Flagged<'a> {
    file: &'a File,
    flags: libc::c_int,
}

impl Read for Flagged<'_> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        const AT_THE_CURSOR: c_long = -1;

        let vector = libc::iovec { iov_base: buf.as_mut_ptr().cast(), iov_len: buf.len() };
        // SAFETY: the one vector is valid for writes, and `file` keeps the descriptor open. The
        // offset goes as two halves. The call is made by number, since older C libraries lack it.
        let count = unsafe {
            libc::syscall(
                libc::SYS_preadv2,
                c_long::from(self.file.as_raw_fd()),
                &raw const vector,
                1 as c_long,
                AT_THE_CURSOR,
                AT_THE_CURSOR,
                c_long::from(self.flags),
            )
        };
        usize::try_from(count).map_err(|_| io::Error::last_os_error())
    }
}

// SAFETY: `read` hands the buffer to the kernel, and returns the kernel's count.
unsafe impl Source for Flagged<'_> {}
