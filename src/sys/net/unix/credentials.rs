//! Who is at the other end of a Unix socket. Each family of systems tells it in its own way.

#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

pub(crate) struct Credentials {
    pub(crate) uid: u32,
    pub(crate) gid: u32,
    pub(crate) pid: Option<i32>,
}

/// Keeps the block of the first system that matches.
macro_rules! by_system {
    (_ => $other:block) => { $other };
    ($($key:ident = $value:literal)|+ => $matched:block $($rest:tt)+) => {{
        #[cfg(any($($key = $value),+))]
        $matched
        #[cfg(not(any($($key = $value),+)))]
        { by_system!($($rest)+) }
    }};
}

pub(crate) fn of_peer(socket: BorrowedFd<'_>) -> io::Result<Credentials> {
    by_system! {
        target_os = "linux" | target_os = "android" | target_os = "redox" => {
            // SAFETY: `ucred` holds only integers.
            let peer: libc::ucred = unsafe { option(socket, libc::SOL_SOCKET, libc::SO_PEERCRED) }?;
            Ok(Credentials { uid: peer.uid, gid: peer.gid, pid: Some(peer.pid) })
        }
        target_os = "openbsd" => {
            // SAFETY: `sockpeercred` holds only integers.
            let peer: libc::sockpeercred =
                unsafe { option(socket, libc::SOL_SOCKET, libc::SO_PEERCRED) }?;
            Ok(Credentials { uid: peer.uid, gid: peer.gid, pid: Some(peer.pid) })
        }
        target_os = "netbsd" => {
            // SAFETY: `unpcbid` holds only integers.
            let peer: libc::unpcbid = unsafe { option(socket, 0, libc::LOCAL_PEEREID) }?;
            Ok(Credentials { uid: peer.unp_euid, gid: peer.unp_egid, pid: Some(peer.unp_pid) })
        }
        target_os = "freebsd" => {
            // SAFETY: `xucred` holds only integers and a raw pointer.
            let peer: libc::xucred = unsafe { option(socket, 0, libc::LOCAL_PEERCRED) }?;
            if peer.cr_version != libc::XUCRED_VERSION {
                return Err(io::Error::new(io::ErrorKind::InvalidData, "unknown layout of xucred"));
            }
            // SAFETY: the union is initialised. Before FreeBSD 13 it is left zero.
            let pid = Some(unsafe { peer.cr_pid__c_anonymous_union.cr_pid }).filter(|&pid| pid != 0);
            Ok(Credentials { uid: peer.cr_uid, gid: peer.cr_groups[0], pid })
        }
        target_vendor = "apple" | target_os = "dragonfly" => {
            let (mut uid, mut gid) = (0, 0);
            // SAFETY: both pointers are to live integers of the right types.
            super::check(unsafe { libc::getpeereid(socket.as_raw_fd(), &mut uid, &mut gid) })?;
            let pid = by_system! {
                target_vendor = "apple" => {
                    // SAFETY: the option is an integer.
                    Some(unsafe { option(socket, libc::SOL_LOCAL, libc::LOCAL_PEEREPID) }?)
                }
                _ => { None }
            };
            Ok(Credentials { uid, gid, pid })
        }
        target_os = "illumos" | target_os = "solaris" => {
            let mut peer = std::ptr::null_mut();
            // SAFETY: given a null pointer, the call allocates the credentials. They are read only
            // if it succeeds, and before they are freed.
            unsafe {
                super::check(libc::getpeerucred(socket.as_raw_fd(), &mut peer))?;
                let (uid, gid) = (libc::ucred_geteuid(peer), libc::ucred_getegid(peer));
                // A peer in another zone has no number here.
                let pid = Some(libc::ucred_getpid(peer)).filter(|&pid| pid != -1);
                libc::ucred_free(peer);
                Ok(Credentials { uid, gid, pid })
            }
        }
        _ => {
            let _ = socket;
            Err(io::Error::new(io::ErrorKind::Unsupported, "no peer credentials on this system"))
        }
    }
}

/// Reads a socket option.
///
/// # Safety
///
/// Any bytes must make a valid `T`.
#[allow(dead_code)] // Not every system has such an option.
unsafe fn option<T>(socket: BorrowedFd<'_>, level: i32, name: i32) -> io::Result<T> {
    let mut value = std::mem::MaybeUninit::<T>::zeroed();
    let mut length = size_of::<T>() as libc::socklen_t;
    // SAFETY: `value` is writable for `length` bytes.
    super::check(unsafe {
        libc::getsockopt(socket.as_raw_fd(), level, name, value.as_mut_ptr().cast(), &mut length)
    })?;
    // The zeros of a short answer would read as the superuser.
    if length as usize != size_of::<T>() {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "incomplete peer credentials"));
    }
    // SAFETY: each byte is initialised, and the caller vouches for any value.
    Ok(unsafe { value.assume_init() })
}
