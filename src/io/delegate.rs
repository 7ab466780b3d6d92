//! The methods of an I/O trait, for a type that leaves them to a stream inside it.

/// Expands to a trait's methods. `$inner` turns the pinned `self` into the pinned stream.
/// `AsyncWrite` also takes the answer to `is_write_vectored`.
macro_rules! delegate {
    (AsyncRead, |$this:ident| $inner:expr) => {
        fn poll_read(
            $this: core::pin::Pin<&mut Self>,
            cx: &mut core::task::Context<'_>,
            buf: &mut $crate::io::ReadBuf<'_>,
        ) -> core::task::Poll<$crate::io::Result<()>> {
            $inner.poll_read(cx, buf)
        }

        fn __read_endpoint(
            $this: core::pin::Pin<&mut Self>,
        ) -> Option<$crate::io::endpoint::Endpoint<'_>> {
            $inner.__read_endpoint()
        }
    };
    (AsyncBufRead, |$this:ident| $inner:expr) => {
        fn poll_fill_buf(
            $this: core::pin::Pin<&mut Self>,
            cx: &mut core::task::Context<'_>,
        ) -> core::task::Poll<$crate::io::Result<&[u8]>> {
            $inner.poll_fill_buf(cx)
        }

        fn consume($this: core::pin::Pin<&mut Self>, amt: usize) {
            $inner.consume(amt);
        }
    };
    (AsyncWrite, |$this:ident| $inner:expr, vectored: $vectored:expr) => {
        fn poll_write(
            $this: core::pin::Pin<&mut Self>,
            cx: &mut core::task::Context<'_>,
            buf: &[u8],
        ) -> core::task::Poll<$crate::io::Result<usize>> {
            $inner.poll_write(cx, buf)
        }

        fn poll_write_vectored(
            $this: core::pin::Pin<&mut Self>,
            cx: &mut core::task::Context<'_>,
            bufs: &[$crate::io::IoSlice<'_>],
        ) -> core::task::Poll<$crate::io::Result<usize>> {
            $inner.poll_write_vectored(cx, bufs)
        }

        fn is_write_vectored(&$this) -> bool {
            $vectored
        }

        fn poll_flush(
            $this: core::pin::Pin<&mut Self>,
            cx: &mut core::task::Context<'_>,
        ) -> core::task::Poll<$crate::io::Result<()>> {
            $inner.poll_flush(cx)
        }

        fn poll_shutdown(
            $this: core::pin::Pin<&mut Self>,
            cx: &mut core::task::Context<'_>,
        ) -> core::task::Poll<$crate::io::Result<()>> {
            $inner.poll_shutdown(cx)
        }

        fn __write_endpoint(
            $this: core::pin::Pin<&mut Self>,
        ) -> Option<$crate::io::endpoint::Endpoint<'_>> {
            $inner.__write_endpoint()
        }
    };
    (AsyncSeek, |$this:ident| $inner:expr) => {
        fn start_seek(
            $this: core::pin::Pin<&mut Self>,
            position: $crate::io::SeekFrom,
        ) -> $crate::io::Result<()> {
            $inner.start_seek(position)
        }

        fn poll_complete(
            $this: core::pin::Pin<&mut Self>,
            cx: &mut core::task::Context<'_>,
        ) -> core::task::Poll<$crate::io::Result<u64>> {
            $inner.poll_complete(cx)
        }
    };
}
pub(crate) use delegate;
