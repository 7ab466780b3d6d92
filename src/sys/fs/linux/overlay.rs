//! Which files of an overlay, such as a container's root, have only local layers behind them.
//!
//! An overlay hides its layers, but `statx` gives away two things:
//!
//! 1. The attributes that the file's own layer supports. "No dump" is one of them on the local file
//!    systems, and not on FUSE, NFS or 9p.
//! 2. Whether the file began on another file system than the top layer's, which describing it asks
//!    too. It then has a device of its own, or that layer's number in the top bits of its inode.

use std::fs::File;
use std::mem;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use libc::c_long;

pub(super) struct Overlay {
    device: (u32, u32),
    /// Set for good by the first file that may be remote: 9p asks its server even for this `statx`.
    is_mixed: AtomicBool,
}

impl Overlay {
    pub(super) fn new(major: u32, minor: u32) -> Self {
        Self { device: (major, minor), is_mixed: AtomicBool::new(false) }
    }

    /// False for a directory, which may be merged from any layers.
    pub(super) fn is_local(&self, file: &File) -> bool {
        const STATX_ATTR_NODUMP: u64 = 0x40;

        if self.is_mixed.load(Relaxed) {
            return false;
        }
        let Some(about) = Statx::of(file) else { return false };
        let is_regular = libc::mode_t::from(about.mode) & libc::S_IFMT == libc::S_IFREG;
        let is_foreign = about.attributes_mask & STATX_ATTR_NODUMP == 0
            || (about.device_major, about.device_minor) != self.device
            || about.inode >> 48 != 0;
        if is_regular && is_foreign {
            self.is_mixed.store(true, Relaxed);
        }
        is_regular && !is_foreign
    }
}

/// The kernel's `struct statx`, which the `libc` crate lacks for musl.
#[repr(C)]
struct Statx {
    _before_mode: [u32; 7],
    mode: u16,
    inode: u64,
    _size_and_blocks: [u64; 2],
    attributes_mask: u64,
    _before_device: [u64; 9],
    device_major: u32,
    device_minor: u32,
    _rest: [u64; 14],
}

const _: () = assert!(mem::offset_of!(Statx, device_major) == 136 && size_of::<Statx>() == 256);

impl Statx {
    /// What the kernel has in memory about `file`.
    fn of(file: &File) -> Option<Self> {
        const AT_STATX_DONT_SYNC: c_long = 0x4000;
        const STATX_TYPE_AND_INO: c_long = 0x101;

        // SAFETY: `Statx` is integers, for which zero is valid, and is as large as the kernel's. The
        // path ends with a zero, and `file` keeps the descriptor open.
        unsafe {
            let mut about: Self = mem::zeroed();
            let status = libc::syscall(
                libc::SYS_statx,
                c_long::from(file.as_raw_fd()),
                c"".as_ptr(),
                c_long::from(libc::AT_EMPTY_PATH) | AT_STATX_DONT_SYNC,
                STATX_TYPE_AND_INO,
                &raw mut about,
            );
            (status == 0).then_some(about)
        }
    }
}
