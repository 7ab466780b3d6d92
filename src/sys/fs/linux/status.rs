//! What the kernel has in memory about an open file. Unlike `fstat`, this asks no server.

use std::fs::File;
use std::mem;
use std::os::fd::AsRawFd;

use libc::c_long;

use super::Mount;
use crate::sys::fs::FileId;

const AT_STATX_DONT_SYNC: c_long = 0x4000;
const STATX_TYPE: u32 = 0x1;
const STATX_INO: u32 = 0x100;
const STATX_SIZE: u32 = 0x200;
const STATX_MNT_ID_UNIQUE: u32 = 0x4000;

/// The kernel's `struct statx`, which the `libc` crate lacks for musl.
#[repr(C)]
struct Statx {
    mask: u32,
    _before_mode: [u32; 6],
    mode: u16,
    inode: u64,
    size: u64,
    _before_device: [u64; 11],
    device_major: u32,
    device_minor: u32,
    mount_id: u64,
    _rest: [u64; 13],
}

const _: () = assert!(mem::offset_of!(Statx, inode) == 32 && size_of::<Statx>() == 256);

#[derive(Clone, Copy)]
pub(super) struct Status {
    /// `None` unless the file is a regular one.
    pub(super) id: Option<FileId>,
    pub(super) mount: Mount,
    pub(super) len: u64,
}

impl Status {
    pub(super) fn of(file: &File) -> Option<Self> {
        const NEEDED: u32 = STATX_TYPE | STATX_INO | STATX_SIZE;

        // SAFETY: `Statx` is integers, for which zero is valid, and is as large as the kernel's. The
        // path ends with a zero, and `file` keeps the descriptor open.
        let (result, about) = unsafe {
            let mut about: Statx = mem::zeroed();
            let result = libc::syscall(
                libc::SYS_statx,
                c_long::from(file.as_raw_fd()),
                c"".as_ptr(),
                c_long::from(libc::AT_EMPTY_PATH) | AT_STATX_DONT_SYNC,
                (NEEDED | STATX_MNT_ID_UNIQUE) as c_long,
                &raw mut about,
            );
            (result, about)
        };
        if result != 0 || about.mask & NEEDED != NEEDED {
            return None;
        }
        let volume = libc::makedev(about.device_major, about.device_minor);
        let is_regular = libc::mode_t::from(about.mode) & libc::S_IFMT == libc::S_IFREG;
        let mount = if about.mask & STATX_MNT_ID_UNIQUE != 0 {
            Mount::named(about.mount_id)
        } else if about.device_major != 0 {
            Mount::named(volume)
        } else {
            // Before Linux 6.8, a later mount of any kind may get the same numbers.
            Mount::UNNAMED
        };
        let id = is_regular.then_some(FileId { volume, index: about.inode });
        Some(Self { id, mount, len: about.size })
    }
}
