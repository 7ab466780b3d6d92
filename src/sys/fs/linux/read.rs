//! Reads from Linux's page cache, with `RWF_NOWAIT`.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::mem;
use std::os::fd::AsRawFd;
use std::sync::LazyLock;

use libc::c_long;

use crate::sys::fs::Cached;
use crate::sys::io::ReadBuf;

/// Whether [`read_cached`] is safe to try on this regular file. A direct read waits for the disk
/// in spite of `RWF_NOWAIT`.
pub(crate) fn may_read_cached(file: &File) -> bool {
    // SAFETY: `F_GETFL` takes no argument, and `file` keeps the descriptor open.
    let flags = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETFL) };
    flags != -1 && flags & libc::O_DIRECT == 0
}

/// Appends up to `wanted` cached bytes from the file's cursor to `into`, which has room for them.
pub(crate) fn read_cached(file: &File, into: &mut ReadBuf<'_>, mut wanted: usize) -> Cached {
    static ZERO_IS_THE_END: LazyLock<bool> = LazyLock::new(|| zero_is_the_end(&kernel_release()));

    // A short read may be at the end of the file, or only of its cached part: the next one tells.
    while wanted > 0 {
        match read_once(file, into, wanted) {
            Ok(0) if *ZERO_IS_THE_END => break,
            Ok(0) => return Cached::Miss,
            Ok(count) => wanted -= count,
            Err(error) => {
                return match error.kind() {
                    io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted => Cached::Miss,
                    // If the fault is in the file, an ordinary read will meet it too.
                    _ => Cached::Refused,
                };
            }
        }
    }
    Cached::Hit
}

fn read_once(file: &File, into: &mut ReadBuf<'_>, wanted: usize) -> io::Result<usize> {
    const AT_THE_CURSOR: c_long = -1;

    // SAFETY: only the kernel writes to the room, and it de-initialises nothing.
    let room = unsafe { &mut into.unfilled_mut()[..wanted] };
    let vector = libc::iovec { iov_base: room.as_mut_ptr().cast(), iov_len: room.len() };
    // SAFETY: the one vector is valid for writes, and `file` keeps the descriptor open. The offset
    // goes as two halves. The call is made by number, since older C libraries do not wrap it.
    let count = unsafe {
        libc::syscall(
            libc::SYS_preadv2,
            c_long::from(file.as_raw_fd()),
            &raw const vector,
            1 as c_long,
            AT_THE_CURSOR,
            AT_THE_CURSOR,
            c_long::from(libc::RWF_NOWAIT),
        )
    };
    let count = usize::try_from(count).map_err(|_| io::Error::last_os_error())?;
    // SAFETY: the kernel has written the first `count` bytes of the room.
    unsafe { into.assume_init(count) };
    into.advance(count);
    Ok(count)
}

fn kernel_release() -> String {
    // SAFETY: `utsname` is arrays of bytes, for which zero is valid. `uname` is given a valid one,
    // and whether it fills it or fails, each field ends with a zero.
    unsafe {
        let mut names: libc::utsname = mem::zeroed();
        libc::uname(&mut names);
        CStr::from_ptr(names.release.as_ptr()).to_string_lossy().into_owned()
    }
}

/// Linux 5.9 and 5.10 may answer 0 in the middle of a file. Vendors carry code back to older
/// kernels, so only the later ones are believed.
fn zero_is_the_end(release: &str) -> bool {
    let mut numbers = release.split(|c: char| !c.is_ascii_digit()).map(|n| n.parse::<u32>().ok());
    (numbers.next().flatten(), numbers.next().flatten()) >= (Some(5), Some(11))
}

#[cfg(test)]
mod tests {
    use super::zero_is_the_end;

    #[test]
    fn a_read_of_zero_is_believed_only_from_linux_5_11_on() {
        for release in ["5.9.16", "5.10.0-28-amd64", "4.18.0-513.el8", "5", ""] {
            assert!(!zero_is_the_end(release), "{release}");
        }
        for release in ["5.11.0", "5.15-rc1", "6.1.0-18-amd64", "10.0.0"] {
            assert!(zero_is_the_end(release), "{release}");
        }
    }
}
