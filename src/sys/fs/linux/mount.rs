//! Which mounts are local: those on which opening or describing a cached file waits for nothing.
//!
//! Asking for the type of a file system may itself wait for a server. So that is done on a thread
//! that may block, once for each mount, and the answer is kept.

use std::fs::File;
use std::mem;
use std::os::fd::AsRawFd;
#[cfg(target_has_atomic = "64")]
use std::sync::atomic::AtomicU64;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[cfg(not(target_has_atomic = "64"))]
use portable_atomic::AtomicU64;

/// The magic numbers of ext2 to ext4, XFS, Btrfs, F2FS, bcachefs, ZFS, tmpfs and ramfs. Overlays
/// are left out, since a layer may be remote.
const LOCAL: [u32; 8] = [
    0xEF53,
    0x5846_5342,
    0x9123_683E,
    0xF2F5_2010,
    0xCA45_1A4E,
    0x2FC1_2FC1,
    0x0102_1994,
    0x8584_58F6,
];

/// The latest answers. Each is a mount's name, with a last bit that is set if it is local.
static ANSWERS: [AtomicU64; 64] = [const { AtomicU64::new(0) }; 64];
static ANSWERED: AtomicUsize = AtomicUsize::new(0);

/// A name that no other mount will have. Its last bit is clear.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mount(u64);

impl Mount {
    /// Never counts as local.
    pub(super) const UNNAMED: Self = Self(0);

    pub(super) fn named(number: u64) -> Self {
        Self(number << 1)
    }

    /// `None` until [`learn`](Self::learn) has been called.
    pub(crate) fn is_local(self) -> Option<bool> {
        if self == Self::UNNAMED {
            return Some(false);
        }
        let mut answers =
            ANSWERS.iter().map(|each| each.load(Relaxed)).take_while(|&each| each != 0);
        answers.find(|answer| answer & !1 == self.0).map(|answer| answer & 1 != 0)
    }

    /// Finds out whether the mount, which `file` is on, is local. This may block.
    pub(crate) fn learn(self, file: &File) {
        if self.is_local().is_some() {
            return;
        }
        // SAFETY: `statfs` is integers, for which zero is valid, and `file` keeps the descriptor open.
        let is_local = unsafe {
            let mut about: libc::statfs = mem::zeroed();
            libc::fstatfs(file.as_raw_fd(), &mut about) == 0
                && LOCAL.contains(&(about.f_type as u32))
        };
        let place = ANSWERED.fetch_add(1, Relaxed) % ANSWERS.len();
        ANSWERS[place].store(self.0 | u64::from(is_local), Relaxed);
    }
}
