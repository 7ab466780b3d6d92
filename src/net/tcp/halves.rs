use std::io;
use std::net::SocketAddr;
use std::task::{Context, Poll};

use crate::io::ReadBuf;
use crate::net::TcpStream;
use crate::net::shared::halves;

halves!(TcpStream, SocketAddr, poll_recv);

macro_rules! peeking {
    ($($half:ty),+) => {$(
        impl $half {
            /// Copies incoming bytes without taking them, as [`TcpStream::peek`] does.
            ///
            /// # Cancel safety
            ///
            /// Cancel safe: peeking consumes nothing.
            pub async fn peek(&mut self, buf: &mut [u8]) -> io::Result<usize> {
                self.stream.peek(buf).await
            }

            /// The polling form of [`peek`](Self::peek).
            #[inline]
            pub fn poll_peek(
                &mut self,
                cx: &mut Context<'_>,
                buf: &mut ReadBuf<'_>,
            ) -> Poll<io::Result<usize>> {
                self.stream.poll_peek(cx, buf)
            }
        }
    )+};
}

peeking!(ReadHalf<'_>, OwnedReadHalf);
