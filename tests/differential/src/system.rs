//! What a program asks of Linux directly.

use std::fs::File;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::path::Path;

/// The limit on descriptors that [`limit_descriptors`] may set at most.
const MOST_DESCRIPTORS: i32 = 1024;

/// How many descriptors are open. Counting them takes none.
pub fn descriptors() -> usize {
    // SAFETY: `F_GETFD` takes no pointer, and changes nothing.
    (0..MOST_DESCRIPTORS).filter(|&fd| unsafe { libc::fcntl(fd, libc::F_GETFD) } != -1).count()
}

/// Leaves the process so many descriptors beyond those that it has open.
pub fn limit_descriptors(spare: usize) {
    let most = (descriptors() + spare).min(MOST_DESCRIPTORS as usize) as libc::rlim_t;
    let limit = libc::rlimit { rlim_cur: most, rlim_max: most };
    // SAFETY: `limit` is valid for reads.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &limit) }, 0);
}

pub fn threads() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let count = status.lines().find_map(|line| line.strip_prefix("Threads:"));
    count.unwrap().trim().parse().unwrap()
}

/// Gives the calling thread a working folder of its own, unless a sandbox forbids that.
pub fn enter_alone(folder: &Path) {
    // SAFETY: it takes no pointer.
    if unsafe { libc::unshare(libc::CLONE_FS) } == 0 {
        std::env::set_current_dir(folder).unwrap();
    }
}

/// Has the next read of `file` go to the disk.
pub fn evict(file: &File) {
    file.sync_data().unwrap();
    // SAFETY: it takes no pointer.
    unsafe { libc::posix_fadvise(file.as_raw_fd(), 0, 0, libc::POSIX_FADV_DONTNEED) };
}

/// Hands `sink` the first pages of `file` themselves, as `pv` and web servers do.
pub fn lend_pages(file: &File, length: usize, sink: BorrowedFd<'_>) {
    let mut offset = 0;
    // SAFETY: the offset is valid for reads and writes.
    let sent = unsafe { libc::sendfile(sink.as_raw_fd(), file.as_raw_fd(), &mut offset, length) };
    assert_eq!(sent, length as isize);
}
