//! What kind of file system a file is on, found out without a word to that file system, which may
//! have to ask a server.
//!
//! The kernel's table of mounts is read once for each mount, on a thread that may block.

use std::ffi::CStr;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::sync::OnceLock;

use libc::{c_int, c_long};

use super::overlay::Overlay;
use crate::sys::per_process::PerProcess;

pub(super) struct Mount {
    pub(super) kind: Kind,
    pub(super) atime: Atime,
}

pub(super) enum Kind {
    /// It describes a file from memory, and reads it through the page cache.
    Disk,
    Memory,
    Overlay(Overlay),
    Other,
}

/// When a read stores the time of access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Atime {
    Never,
    /// If the file has changed since the last access, or that was a day ago.
    Relative,
    Always,
}

/// Filled from the front. Files on further mounts get no proof.
type Table = [Slot; 64];

#[derive(Default)]
struct Slot {
    unique_id: OnceLock<u64>,
    mount: OnceLock<Mount>,
}

static TABLE: PerProcess<Table> = PerProcess::new();

/// Asks for a number that no other mount will ever have. It came with Linux 6.12.
const AT_HANDLE_MNT_ID_UNIQUE: c_int = 0x1;

/// Whether the kernel names mounts as this module needs.
pub(super) fn can_be_named() -> bool {
    id_at(libc::AT_FDCWD, c"/proc", AT_HANDLE_MNT_ID_UNIQUE).is_some()
}

/// The mount of `file`, if [`learn`] has met it.
pub(super) fn known(file: &File) -> Option<&'static Mount> {
    let id = id_of(file, AT_HANDLE_MNT_ID_UNIQUE)?;
    TABLE.get()?.iter().find(|slot| slot.unique_id.get() == Some(&id))?.mount.get()
}

/// The mount of `file`. This may block.
pub(super) fn learn(file: &File) -> Option<&'static Mount> {
    let id = id_of(file, AT_HANDLE_MNT_ID_UNIQUE)?;
    let table = TABLE.get_or_init(|| std::array::from_fn(|_| Slot::default()));
    let slot = table.iter().find(|slot| *slot.unique_id.get_or_init(|| id) == id)?;
    let unlisted = Mount { kind: Kind::Other, atime: Atime::Always };
    Some(slot.mount.get_or_init(|| listed(file).unwrap_or(unlisted)))
}

fn listed(file: &File) -> Option<Mount> {
    // The table has the short numbers, which are not used again while `file` is open.
    let start = format!("{} ", id_of(file, 0)?);
    let table = fs::read("/proc/thread-self/mountinfo").ok()?;
    parse(String::from_utf8_lossy(&table).lines().find(|line| line.starts_with(&start))?)
}

/// Reads `ID PARENT MAJOR:MINOR ROOT POINT OPTIONS [TAG…] - TYPE …`.
fn parse(line: &str) -> Option<Mount> {
    let mut fields = line.split(' ');
    let (major, minor) = fields.nth(2)?.split_once(':')?;
    let options: Vec<&str> = fields.nth(2)?.split(',').collect();
    let kind = match fields.skip_while(|field| *field != "-").nth(1)? {
        "ext2" | "ext3" | "ext4" | "xfs" | "btrfs" | "f2fs" => Kind::Disk,
        "tmpfs" => Kind::Memory,
        "overlay" => Kind::Overlay(Overlay::new(major.parse().ok()?, minor.parse().ok()?)),
        _ => Kind::Other,
    };
    let atime = if options.contains(&"noatime") || options.contains(&"ro") {
        Atime::Never
    } else if options.contains(&"relatime") {
        Atime::Relative
    } else {
        Atime::Always
    };
    Some(Mount { kind, atime })
}

fn id_of(file: &File, flags: c_int) -> Option<u64> {
    id_at(file.as_raw_fd(), c"", libc::AT_EMPTY_PATH | flags)
}

/// Asks for a handle of the file and leaves no room for it, so that only its mount comes back.
/// `statx` would tell as much, but 9p asks its server for that whatever the flags say.
fn id_at(from: RawFd, path: &CStr, flags: c_int) -> Option<u64> {
    const AT_HANDLE_FID: c_int = 0x200;

    // The kernel's `struct file_handle`: the size of the room, and the type.
    let mut handle = [0_u32; 2];
    // The kernel writes a `u64` or a `u32`, as the flags say.
    let mut id = [0_u8; 8];
    // SAFETY: the path ends with a zero, and both buffers are valid for what the kernel writes.
    let status = unsafe {
        libc::syscall(
            libc::SYS_name_to_handle_at,
            c_long::from(from),
            path.as_ptr(),
            &raw mut handle,
            &raw mut id,
            c_long::from(flags | AT_HANDLE_FID),
        )
    };
    if status != -1 || io::Error::last_os_error().raw_os_error() != Some(libc::EOVERFLOW) {
        return None;
    }
    let is_unique = flags & AT_HANDLE_MNT_ID_UNIQUE != 0;
    let short = u32::from_ne_bytes([id[0], id[1], id[2], id[3]]);
    Some(if is_unique { u64::from_ne_bytes(id) } else { short.into() })
}

#[cfg(test)]
mod tests {
    use super::{Atime, Kind, parse};

    #[test]
    fn a_line_of_the_table_gives_the_kind_and_the_rule_for_access_times() {
        let of = |line| parse(line).map(|mount| (mount.kind, mount.atime));
        assert!(matches!(
            of("29 1 254:0 / / rw,relatime shared:1 master:2 - ext4 /dev/vda rw"),
            Some((Kind::Disk, Atime::Relative))
        ));
        assert!(matches!(
            of("30 29 0:24 / /a\\040-\\040b rw,nosuid - tmpfs ext4 rw,noatime"),
            Some((Kind::Memory, Atime::Always))
        ));
        assert!(matches!(
            of("31 29 0:25 / /srv ro,relatime - fuse.ext4 disk rw"),
            Some((Kind::Other, Atime::Never))
        ));
        assert!(of("32 29 0:26 / /cut").is_none());
    }
}
