//! The values that can stand for a socket address.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};

/// A value that names one or more socket addresses.
///
/// It is implemented for socket addresses and slices of them, for an IP address with a port, for
/// `"host:port"` and `("host", port)`, and for references to all of these. A host name is looked up
/// by the system's resolver on a blocking thread. A numeric address needs no thread.
///
/// The trait is sealed. To get the addresses themselves, call `lookup_host`.
///
/// A string needs a port and no scheme: `"example.com:80"`, not `"http://example.com"`. An IPv6
/// address goes in brackets, as in `"[::1]:80"`.
///
/// # Examples
///
/// ```
/// use std::net::{Ipv4Addr, SocketAddr};
/// use tokaido::net::lookup_host;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let expected = Some(SocketAddr::from(([127, 0, 0, 1], 80)));
/// assert_eq!(lookup_host("127.0.0.1:80").await?.next(), expected);
/// assert_eq!(lookup_host(("127.0.0.1", 80)).await?.next(), expected);
/// assert_eq!(lookup_host((Ipv4Addr::LOCALHOST, 80)).await?.next(), expected);
/// # Ok(())
/// # }
/// ```
pub trait ToSocketAddrs: Sealed {}

/// Keeps [`ToSocketAddrs`] from being implemented elsewhere: its path is private.
pub trait Sealed {
    /// The odd name keeps it from competing with a method in a user's generic code.
    #[doc(hidden)]
    fn sealed_endpoint(&self) -> Endpoint;
}

/// An address as it was given, before any look-up.
#[derive(Debug)]
pub enum Endpoint {
    One(SocketAddr),
    Many(Vec<SocketAddr>),
    /// `"host:port"`.
    Name(String),
    Host(String, u16),
}

impl Endpoint {
    fn from_name(name: &str) -> Self {
        name.parse().map_or_else(|_| Self::Name(name.to_owned()), Self::One)
    }

    fn from_host(host: &str, port: u16) -> Self {
        match host.parse() {
            Ok(ip) => Self::One(SocketAddr::new(ip, port)),
            Err(_) => Self::Host(host.to_owned(), port),
        }
    }
}

macro_rules! endpoints {
    ($($($type:ty),+ => |$this:ident| $endpoint:expr;)+) => {$($(
        impl ToSocketAddrs for $type {}

        impl Sealed for $type {
            #[inline]
            fn sealed_endpoint(&self) -> Endpoint {
                let $this = self;
                $endpoint
            }
        }
    )+)+};
}

endpoints! {
    SocketAddr => |addr| Endpoint::One(*addr);
    SocketAddrV4, SocketAddrV6 => |addr| Endpoint::One((*addr).into());
    (IpAddr, u16), (Ipv4Addr, u16), (Ipv6Addr, u16) => |pair| Endpoint::One((*pair).into());
    &[SocketAddr] => |addrs| Endpoint::Many(addrs.to_vec());
    str, String => |name| Endpoint::from_name(name);
    (&str, u16) => |pair| Endpoint::from_host(pair.0, pair.1);
    (String, u16) => |pair| Endpoint::from_host(&pair.0, pair.1);
}

impl<T: ToSocketAddrs + ?Sized> ToSocketAddrs for &T {}

impl<T: Sealed + ?Sized> Sealed for &T {
    fn sealed_endpoint(&self) -> Endpoint {
        T::sealed_endpoint(self)
    }
}
