/// Reading and writing a byte stream without waiting.
macro_rules! stream {
    (try_read, $self:ident => $io:expr) => {
        /// Reads what has arrived into `buf` without waiting, and returns the count of bytes.
        ///
        /// Zero means that the stream has ended, or that `buf` is empty. With nothing to read, it
        /// fails with `WouldBlock`: await [`readable`](Self::readable), and try again.
        ///
        /// The [module's documentation](crate::net#readiness) has an example.
        #[inline]
        pub fn try_read(&$self, buf: &mut [u8]) -> io::Result<usize> {
            let io = &$io;
            io.try_io(Interest::READABLE, || io.reading(|| io.get_ref().read(io.part_to_read(buf))))
        }

        /// Like [`try_read`](Self::try_read), but fills several buffers in order.
        #[inline]
        pub fn try_read_vectored(&$self, bufs: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
            let io = &$io;
            io.try_io(Interest::READABLE, || io.reading(|| io.get_ref().read_vectored(bufs)))
        }

        /// Like [`try_read`](Self::try_read), but appends to `buf`, which need not be initialised.
        #[cfg(feature = "io-util")]
        pub fn try_read_buf<B: BufMut>(&$self, buf: &mut B) -> io::Result<usize> {
            let io = &$io;
            io.try_io(Interest::READABLE, || io.reading(|| io.get_ref().read_into_spare(buf)))
        }
    };
    (try_write, $self:ident => $io:expr) => {
        /// Writes as much of `buf` as fits without waiting, and returns the count of bytes.
        ///
        /// With no room, it fails with `WouldBlock`: await [`writable`](Self::writable), and try
        /// again.
        ///
        /// The [module's documentation](crate::net#readiness) has an example.
        #[inline]
        pub fn try_write(&$self, buf: &[u8]) -> io::Result<usize> {
            $io.try_write(buf)
        }

        /// Like [`try_write`](Self::try_write), but takes from several buffers in order.
        #[inline]
        pub fn try_write_vectored(&$self, bufs: &[IoSlice<'_>]) -> io::Result<usize> {
            let io = &$io;
            io.try_io(Interest::WRITABLE, || io.transferring(|| io.get_ref().write_vectored(bufs)))
        }
    };
}

/// Implements `AsyncRead` through the source's method `$read`. With `socket`, `io::copy` may read
/// the source directly.
macro_rules! async_read {
    ($type:ty, $self:ident => $io:expr, $read:ident $(, socket: $($field:ident).+)?) => {
        $crate::net::shared::scoped! {
            impl AsyncRead for $type {
                #[inline]
                fn poll_read(
                    $self: Pin<&mut Self>,
                    cx: &mut Context<'_>,
                    buf: &mut ReadBuf<'_>,
                ) -> Poll<io::Result<()>> {
                    $io.$read(cx, buf)
                }

                $($crate::net::shared::endpoint!(__read_endpoint, $($field).+);)?
            }
        }
    };
}

/// Implements `AsyncWrite` on a source. The type supplies `fn end_writing(&mut self)`. With
/// `socket`, `io::copy` may write to the source directly.
macro_rules! async_write {
    ($type:ty, $self:ident => $io:expr $(, socket: $($field:ident).+)?) => {
        $crate::net::shared::scoped! {
            impl AsyncWrite for $type {
                #[inline]
                fn poll_write(
                    $self: Pin<&mut Self>,
                    cx: &mut Context<'_>,
                    buf: &[u8],
                ) -> Poll<io::Result<usize>> {
                    $io.poll_write(cx, buf)
                }

                #[inline]
                fn poll_write_vectored(
                    $self: Pin<&mut Self>,
                    cx: &mut Context<'_>,
                    bufs: &[IoSlice<'_>],
                ) -> Poll<io::Result<usize>> {
                    $io.poll_write_vectored(cx, bufs)
                }

                fn is_write_vectored(&self) -> bool {
                    true
                }

                /// Does nothing: what a write accepted is already with the system.
                #[inline]
                fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
                    Poll::Ready(Ok(()))
                }

                fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
                    Poll::Ready(self.get_mut().end_writing())
                }

                $($crate::net::shared::endpoint!(__write_endpoint, $($field).+);)?
            }
        }
    };
}

/// The hidden method of `AsyncRead` or `AsyncWrite`, for a socket whose source is at `$field`.
macro_rules! endpoint {
    ($method:ident, $($field:ident).+) => {
        #[inline]
        fn $method(self: Pin<&mut Self>) -> Option<$crate::io::endpoint::Endpoint<'_>> {
            let socket = self.get_mut()$(.$field)+.get_ref();
            $crate::sys::relay::Socket::of(socket).map($crate::io::endpoint::Endpoint)
        }
    };
}

pub(crate) use {async_read, async_write, endpoint, stream};
