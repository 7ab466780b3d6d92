/// A socket's addresses and options.
macro_rules! options {
    (local_addr($addr:ty), $self:ident => $io:expr) => {
        /// Returns the address that the socket is bound to.
        #[inline]
        pub fn local_addr(&$self) -> io::Result<$addr> {
            $io.get_ref().local_addr().map(<$addr>::from)
        }
    };
    (peer_addr($addr:ty), $self:ident => $io:expr) => {
        /// Returns the address of the peer, or fails with `NotConnected` if there is none.
        #[inline]
        pub fn peer_addr(&$self) -> io::Result<$addr> {
            $io.get_ref().peer_addr().map(<$addr>::from)
        }
    };
    (take_error, $self:ident => $io:expr) => {
        /// Returns the socket's pending error, if it has one, and clears it (`SO_ERROR`).
        #[inline]
        pub fn take_error(&$self) -> io::Result<Option<io::Error>> {
            SockRef::from($self).take_error()
        }
    };
    (ttl, $self:ident => $io:expr) => {
        /// Returns the value that [`set_ttl`](Self::set_ttl) sets.
        #[inline]
        pub fn ttl(&$self) -> io::Result<u32> {
            SockRef::from($self).ttl_v4()
        }

        /// Sets how many hops an outgoing IPv4 packet may make (`IP_TTL`).
        #[inline]
        pub fn set_ttl(&$self, ttl: u32) -> io::Result<()> {
            SockRef::from($self).set_ttl_v4(ttl)
        }
    };
    (nodelay, $self:ident => $io:expr) => {
        /// Returns the value that [`set_nodelay`](Self::set_nodelay) sets.
        #[inline]
        pub fn nodelay(&$self) -> io::Result<bool> {
            SockRef::from($self).tcp_nodelay()
        }

        /// Sets whether small writes go out at once, instead of being gathered by Nagle's
        /// algorithm (`TCP_NODELAY`).
        ///
        /// It is off by default. Turn it on for a protocol of requests and replies, where a message
        /// that is written in two pieces can otherwise be held back for tens of milliseconds.
        #[inline]
        pub fn set_nodelay(&$self, nodelay: bool) -> io::Result<()> {
            SockRef::from($self).set_tcp_nodelay(nodelay)
        }
    };
    (linger, $self:ident => $io:expr) => {
        /// Returns how long closing the socket waits for unsent data (`SO_LINGER`).
        #[inline]
        pub fn linger(&$self) -> io::Result<Option<Duration>> {
            SockRef::from($self).linger()
        }

        /// Sets how long closing the socket waits for unsent data (`SO_LINGER`).
        ///
        /// The thread that drops the socket does that waiting, and runs no task meanwhile. To
        /// reset the connection on close, use [`set_zero_linger`](Self::set_zero_linger).
        #[deprecated = "`SO_LINGER` causes the socket to block the thread on drop"]
        #[inline]
        pub fn set_linger(&$self, dur: Option<Duration>) -> io::Result<()> {
            SockRef::from($self).set_linger(dur)
        }

        /// Makes closing the socket reset the connection and discard unsent data. It never blocks.
        #[inline]
        pub fn set_zero_linger(&$self) -> io::Result<()> {
            SockRef::from($self).set_linger(Some(Duration::ZERO))
        }
    };
    (traffic_class, $self:ident => $io:expr) => {
        $crate::sys::net::with_tos! {
            /// Returns the value that [`set_tos_v4`](Self::set_tos_v4) sets.
            #[inline]
            pub fn tos_v4(&$self) -> io::Result<u32> {
                SockRef::from($self).tos_v4()
            }

            /// Sets the type-of-service field of outgoing IPv4 packets (`IP_TOS`). Some versions
            /// of Windows ignore it.
            #[inline]
            pub fn set_tos_v4(&$self, tos: u32) -> io::Result<()> {
                SockRef::from($self).set_tos_v4(tos)
            }

            #[doc(hidden)]
            #[deprecated = "renamed to `tos_v4`"]
            #[inline]
            pub fn tos(&$self) -> io::Result<u32> {
                $self.tos_v4()
            }

            #[doc(hidden)]
            #[deprecated = "renamed to `set_tos_v4`"]
            #[inline]
            pub fn set_tos(&$self, tos: u32) -> io::Result<()> {
                $self.set_tos_v4(tos)
            }
        }

        $crate::sys::net::with_tclass! {
            /// Returns the value that [`set_tclass_v6`](Self::set_tclass_v6) sets.
            #[inline]
            pub fn tclass_v6(&$self) -> io::Result<u32> {
                SockRef::from($self).tclass_v6()
            }

            /// Sets the traffic class of outgoing IPv6 packets (`IPV6_TCLASS`).
            #[inline]
            pub fn set_tclass_v6(&$self, tclass: u32) -> io::Result<()> {
                SockRef::from($self).set_tclass_v6(tclass)
            }
        }
    };
    (device, $self:ident => $io:expr) => {
        /// Returns the name of the network interface that the socket is tied to, if any.
        #[cfg(any(target_os = "linux", target_os = "android", target_os = "fuchsia"))]
        #[inline]
        pub fn device(&$self) -> io::Result<Option<Vec<u8>>> {
            SockRef::from($self).device()
        }

        /// Ties the socket to the named network interface, or unties it (`SO_BINDTODEVICE`).
        #[cfg(any(target_os = "linux", target_os = "android", target_os = "fuchsia"))]
        #[inline]
        pub fn bind_device(&$self, interface: Option<&[u8]>) -> io::Result<()> {
            SockRef::from($self).bind_device(interface)
        }
    };
}

pub(crate) use options;
