//! Turning host names into socket addresses.

use std::net::{SocketAddr, ToSocketAddrs as _};
use std::{io, iter, option, vec};

use super::addr::{Endpoint, ToSocketAddrs};
use crate::engine::spawn;

/// A lone address, which needs no allocation, or a list.
type Addresses = iter::Chain<option::IntoIter<SocketAddr>, vec::IntoIter<SocketAddr>>;

/// Finds the socket addresses that `host` names, in the resolver's order of preference.
///
/// A host name goes to the system's resolver, on a blocking thread. If the future is dropped, that
/// look-up still runs to its end.
///
/// # Errors
///
/// Fails with `InvalidInput` if a string has no port, and with the resolver's error if the name is
/// unknown.
///
/// # Examples
///
/// ```
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// for addr in tokaido::net::lookup_host("localhost:8080").await? {
///     assert!(addr.ip().is_loopback());
/// }
/// # Ok(())
/// # }
/// ```
pub async fn lookup_host<T: ToSocketAddrs>(
    host: T,
) -> io::Result<impl Iterator<Item = SocketAddr>> {
    host.sealed_endpoint().resolve().await
}

impl Endpoint {
    pub(super) async fn resolve(self) -> io::Result<Addresses> {
        let lookup = match self {
            Self::One(addr) => return Ok(Some(addr).into_iter().chain(Vec::new())),
            Self::Many(addrs) => return Ok(None.into_iter().chain(addrs)),
            Self::Name(name) => spawn::blocking(move || name.to_socket_addrs()),
            Self::Host(host, port) => spawn::blocking(move || (host, port).to_socket_addrs()),
        };
        Ok(None.into_iter().chain(lookup.await??))
    }

    /// Tries each address in turn, and returns the first success or else the last error.
    pub(super) async fn try_each<T>(
        self,
        attempt: impl Fn(SocketAddr) -> io::Result<T>,
    ) -> io::Result<T> {
        let addrs = self.resolve().await?;
        let mut outcome = None;
        for addr in addrs {
            if outcome.insert(attempt(addr)).is_ok() {
                break;
            }
        }
        outcome.unwrap_or_else(|| Err(no_address()))
    }
}

pub(super) fn no_address() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, "could not resolve to any address")
}
