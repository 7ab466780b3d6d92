use std::os::unix::net;
use std::path::Path;
use std::{fmt, io};

use socket2::SockAddr;

use crate::net::receive::Address;
use crate::sys::net::local;

/// The address of a Unix socket: a path, no name at all, or on Linux an abstract name.
///
/// It converts to and from the standard library's type.
///
/// A path has to be short: about 100 bytes at most, depending on the system.
///
/// # Examples
///
/// ```
/// use tokaido::net::UnixListener;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("service.sock");
/// let listener = UnixListener::bind(&path)?;
/// assert_eq!(listener.local_addr()?.as_pathname(), Some(&*path));
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct SocketAddr(net::SocketAddr);

impl SocketAddr {
    /// Whether the socket has no name, as one of a pair or a client that was never bound.
    pub fn is_unnamed(&self) -> bool {
        self.0.is_unnamed()
    }

    /// Returns the path, if the address is one.
    pub fn as_pathname(&self) -> Option<&Path> {
        self.0.as_pathname()
    }

    /// Returns the abstract name without its leading NUL, if the address is one.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    pub fn as_abstract_name(&self) -> Option<&[u8]> {
        local::abstract_name(&self.0)
    }

    pub(super) fn from_path(path: &Path) -> io::Result<Self> {
        local::from_path(path).map(Self)
    }

    pub(super) fn to_raw(&self) -> io::Result<SockAddr> {
        local::to_raw(&self.0)
    }
}

impl Address for SocketAddr {
    fn from_raw(raw: &SockAddr) -> io::Result<Self> {
        local::from_raw(raw).map(Self)
    }
}

impl From<net::SocketAddr> for SocketAddr {
    fn from(addr: net::SocketAddr) -> Self {
        Self(addr)
    }
}

impl From<SocketAddr> for net::SocketAddr {
    fn from(addr: SocketAddr) -> Self {
        addr.0
    }
}

impl fmt::Debug for SocketAddr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
