//! The addresses of Unix sockets, between std's form and the system's.

#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::io;
#[cfg(target_os = "android")]
use std::os::android::net::SocketAddrExt;
#[cfg(target_os = "linux")]
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::SocketAddr;
use std::path::Path;

use socket2::SockAddr;

/// Reads `path` as an address. On Linux a leading NUL marks an abstract name.
pub(crate) fn from_path(path: &Path) -> io::Result<SocketAddr> {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    if let [0, name @ ..] = path.as_os_str().as_bytes() {
        return SocketAddr::from_abstract_name(name);
    }
    SocketAddr::from_pathname(path)
}

#[cfg(any(target_os = "linux", target_os = "android"))]
pub(crate) fn abstract_name(addr: &SocketAddr) -> Option<&[u8]> {
    addr.as_abstract_name()
}

pub(crate) fn to_raw(addr: &SocketAddr) -> io::Result<SockAddr> {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    if let Some(name) = addr.as_abstract_name() {
        return SockAddr::unix(OsStr::from_bytes(&[&[0], name].concat()));
    }
    SockAddr::unix(addr.as_pathname().unwrap_or(Path::new("")))
}

pub(crate) fn from_raw(raw: &SockAddr) -> io::Result<SocketAddr> {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    if let Some(name) = raw.as_abstract_namespace() {
        return SocketAddr::from_abstract_name(name);
    }
    // Systems differ on whether the length counts a NUL, or padding. The storage began as zeros, so
    // the path ends at the first one. For a peer without a name it is empty.
    let mut storage = raw.clone().as_storage();
    // SAFETY: `sockaddr_un` is one of the address types that the storage is made to hold.
    let path = unsafe { storage.view_as::<libc::sockaddr_un>() }.sun_path.map(|byte| byte as u8);
    // std cannot hold a path that leaves no room for the NUL. Calling such a peer unnamed is better
    // than an error, which would lose its connection or its datagram.
    let length = path.iter().position(|&byte| byte == 0).unwrap_or(0);
    SocketAddr::from_pathname(OsStr::from_bytes(&path[..length]))
}

/// Sets the mode that the socket's file gets when it is bound.
#[cfg(any(target_os = "linux", target_os = "android"))]
pub(crate) fn set_mode(socket: &socket2::Socket, mode: libc::mode_t) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    // SAFETY: the descriptor is open, and the call takes no pointer.
    super::check(unsafe { libc::fchmod(socket.as_raw_fd(), mode) }).map(drop)
}
