use std::io;
use std::os::fd::BorrowedFd;

use super::{gid_t, pid_t, uid_t};
use crate::sys::net::credentials::{self, Credentials};

/// The identity of the process at the other end of a [`UnixStream`](crate::net::UnixStream).
///
/// The kernel supplies it, so the peer cannot forge it. A server can use it to admit only its own
/// user:
///
/// ```
/// # use std::os::unix::fs::MetadataExt;
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let (connection, _client) = tokaido::net::UnixStream::pair()?;
/// # let own_uid = std::fs::metadata(&folder)?.uid();
/// assert_eq!(connection.peer_cred()?.uid(), own_uid);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UCred {
    pid: Option<pid_t>,
    uid: uid_t,
    gid: gid_t,
}

impl UCred {
    pub(super) fn of_peer(socket: BorrowedFd<'_>) -> io::Result<Self> {
        credentials::of_peer(socket).map(|Credentials { uid, gid, pid }| Self { pid, uid, gid })
    }

    /// Returns the effective user id.
    pub fn uid(&self) -> uid_t {
        self.uid
    }

    /// Returns the effective group id.
    pub fn gid(&self) -> gid_t {
        self.gid
    }

    /// Returns the process id, on the systems that tell it.
    pub fn pid(&self) -> Option<pid_t> {
        self.pid
    }
}
