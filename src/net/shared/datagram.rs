/// Sending and receiving datagrams.
macro_rules! datagram {
    (send, $self:ident => $io:expr) => {
        /// Sends `buf` as one datagram to the connected peer, and returns the count of bytes.
        ///
        /// It fails unless [`connect`](Self::connect) has chosen a peer.
        ///
        /// Success does not mean that the peer has read the datagram.
        ///
        /// # Cancel safety
        ///
        /// This method is cancel safe: if the future is dropped unfinished, nothing was sent.
        pub async fn send(&$self, buf: &[u8]) -> io::Result<usize> {
            $io.async_io(Interest::WRITABLE, || $io.get_ref().send(buf)).await
        }

        /// Like [`send`](Self::send), but fails with `WouldBlock` instead of waiting.
        #[inline]
        pub fn try_send(&$self, buf: &[u8]) -> io::Result<usize> {
            $io.try_io(Interest::WRITABLE, || $io.get_ref().send(buf))
        }

        /// The polling form of [`send`](Self::send). Only the latest task to poll a send is woken.
        #[inline]
        pub fn poll_send(&$self, cx: &mut Context<'_>, buf: &[u8]) -> Poll<io::Result<usize>> {
            $io.poll_write_with(cx, || $io.get_ref().send(buf))
        }
    };
    (recv($addr:ty), $self:ident => $io:expr) => {
        $crate::net::shared::datagram! {
            @receive $addr, Mode::Take, $self => $io;
            /// Receives one datagram into `buf`, and returns the count of bytes.
            ///
            /// What does not fit in `buf` is lost. Windows reports that as an error.
            recv, try_recv, poll_recv;
            /// Like [`recv`](Self::recv), but also returns the sender's address.
            recv_from, try_recv_from, poll_recv_from;
        }

        /// Like [`recv`](Self::recv), but appends to `buf`, which need not be initialised.
        ///
        /// Reserve room first: the datagram is cut to the free space that `buf` offers.
        #[cfg(feature = "io-util")]
        pub async fn recv_buf<B: BufMut>(&$self, buf: &mut B) -> io::Result<usize> {
            let attempt = || receive::recv(&SockRef::from($self), Spare(&mut *buf), Mode::Take);
            $io.async_io(Interest::READABLE, attempt).await
        }

        /// Like [`recv_buf`](Self::recv_buf), but fails with `WouldBlock` instead of waiting.
        #[cfg(feature = "io-util")]
        pub fn try_recv_buf<B: BufMut>(&$self, buf: &mut B) -> io::Result<usize> {
            let attempt = || receive::recv(&SockRef::from($self), Spare(buf), Mode::Take);
            $io.try_io(Interest::READABLE, attempt)
        }

        /// Like [`recv_buf`](Self::recv_buf), but also returns the sender's address.
        #[cfg(feature = "io-util")]
        pub async fn recv_buf_from<B: BufMut>(&$self, buf: &mut B) -> io::Result<(usize, $addr)> {
            let attempt = || receive::recv_from(&SockRef::from($self), Spare(&mut *buf), Mode::Take);
            $io.async_io(Interest::READABLE, attempt).await
        }

        /// Like [`recv_buf_from`](Self::recv_buf_from), but fails with `WouldBlock` instead of
        /// waiting.
        #[cfg(feature = "io-util")]
        pub fn try_recv_buf_from<B: BufMut>(&$self, buf: &mut B) -> io::Result<(usize, $addr)> {
            let attempt = || receive::recv_from(&SockRef::from($self), Spare(buf), Mode::Take);
            $io.try_io(Interest::READABLE, attempt)
        }
    };
    (peek($addr:ty), $self:ident => $io:expr) => {
        $crate::net::shared::datagram! {
            @receive $addr, Mode::Peek, $self => $io;
            /// Copies the next datagram into `buf` and leaves it queued. Returns the count of
            /// bytes.
            ///
            /// On Windows it fails if `buf` is too small.
            peek, try_peek, poll_peek;
            /// Like [`peek`](Self::peek), but also returns the sender's address.
            peek_from, try_peek_from, poll_peek_from;
        }
    };
    (
        @receive $addr:ty, $mode:expr, $self:ident => $io:expr;
        $(#[$doc:meta])* $wait:ident, $try:ident, $poll:ident;
        $(#[$from_doc:meta])* $wait_from:ident, $try_from:ident, $poll_from:ident;
    ) => {
        $(#[$doc])*
        ///
        /// # Cancel safety
        ///
        /// This method is cancel safe: if the future is dropped unfinished, no datagram was taken.
        pub async fn $wait(&$self, buf: &mut [u8]) -> io::Result<usize> {
            let attempt = || receive::recv(&SockRef::from($self), &mut *buf, $mode);
            $io.async_io(Interest::READABLE, attempt).await
        }

        #[doc = concat!("Like [`", stringify!($wait), "`](Self::", stringify!($wait), "),")]
        /// but fails with `WouldBlock` instead of waiting.
        #[inline]
        pub fn $try(&$self, buf: &mut [u8]) -> io::Result<usize> {
            let attempt = || receive::recv(&SockRef::from($self), buf, $mode);
            $io.try_io(Interest::READABLE, attempt)
        }

        #[doc = concat!("The polling form of [`", stringify!($wait), "`](Self::", stringify!($wait), ").")]
        /// Only the latest task to poll for a datagram is woken.
        #[inline]
        pub fn $poll(&$self, cx: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
            let attempt = || receive::recv(&SockRef::from($self), &mut *buf, $mode);
            $io.poll_read_with(cx, attempt).map_ok(drop)
        }

        $(#[$from_doc])*
        ///
        /// # Cancel safety
        ///
        /// This method is cancel safe: if the future is dropped unfinished, no datagram was taken.
        pub async fn $wait_from(&$self, buf: &mut [u8]) -> io::Result<(usize, $addr)> {
            let attempt = || receive::recv_from(&SockRef::from($self), &mut *buf, $mode);
            $io.async_io(Interest::READABLE, attempt).await
        }

        #[doc = concat!("Like [`", stringify!($wait_from), "`](Self::", stringify!($wait_from), "),")]
        /// but fails with `WouldBlock` instead of waiting.
        #[inline]
        pub fn $try_from(&$self, buf: &mut [u8]) -> io::Result<(usize, $addr)> {
            let attempt = || receive::recv_from(&SockRef::from($self), buf, $mode);
            $io.try_io(Interest::READABLE, attempt)
        }

        #[doc = concat!("The polling form of [`", stringify!($wait_from), "`](Self::", stringify!($wait_from), ").")]
        /// Only the latest task to poll for a datagram is woken.
        #[inline]
        pub fn $poll_from(
            &$self,
            cx: &mut Context<'_>,
            buf: &mut ReadBuf<'_>,
        ) -> Poll<io::Result<$addr>> {
            let attempt = || receive::recv_from(&SockRef::from($self), &mut *buf, $mode);
            $io.poll_read_with(cx, attempt).map_ok(|(_, sender)| sender)
        }
    };
}

pub(crate) use datagram;
