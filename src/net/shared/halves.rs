/// Declares the borrowed and the owned halves of a stream socket, and the methods that make them.
macro_rules! halves {
    ($stream:ident, $addr:ty, $read:ident) => {
        /// The reading half of a borrowed stream, from
        #[doc = concat!("[`", stringify!($stream), "::split`].")]
        #[derive(Debug)]
        pub struct ReadHalf<'a> {
            stream: &'a $stream,
        }

        /// The writing half of a borrowed stream, from
        #[doc = concat!("[`", stringify!($stream), "::split`].")]
        ///
        /// Shutting it down ends the stream in this direction. Dropping it does nothing.
        #[derive(Debug)]
        pub struct WriteHalf<'a> {
            stream: &'a $stream,
        }

        /// The reading half of a stream, from
        #[doc = concat!("[`", stringify!($stream), "::into_split`].")]
        #[derive(Debug)]
        pub struct OwnedReadHalf {
            stream: std::sync::Arc<$stream>,
        }

        /// The writing half of a stream, from
        #[doc = concat!("[`", stringify!($stream), "::into_split`].")]
        ///
        /// Dropping it, like shutting it down, ends the stream in this direction.
        #[derive(Debug)]
        pub struct OwnedWriteHalf {
            stream: std::sync::Arc<$stream>,
            shut_down_on_drop: bool,
        }

        /// The error of reuniting the halves of two different streams. It gives both back.
        #[derive(Debug)]
        pub struct ReuniteError(pub OwnedReadHalf, pub OwnedWriteHalf);

        $crate::net::shared::halves!(@read ReadHalf<'_>, $stream, $addr, $read);
        $crate::net::shared::halves!(@read OwnedReadHalf, $stream, $addr, $read);
        $crate::net::shared::halves!(@write WriteHalf<'_>, $stream, $addr);
        $crate::net::shared::halves!(@write OwnedWriteHalf, $stream, $addr);

        $crate::net::shared::scoped! {
            use std::fmt;
            use std::sync::Arc;

            use $crate::net::shared::shut_down_writing;

            impl $stream {
                /// Borrows the stream as two halves, to read and write at once within one task.
                ///
                /// It costs nothing. For halves that can move to other tasks, use
                /// [`into_split`](Self::into_split).
                ///
                /// The [`tcp`](crate::net::tcp) module has an example.
                #[allow(clippy::needless_lifetimes)] // Named, as in tokio's signature.
                #[inline]
                pub fn split<'a>(&'a mut self) -> (ReadHalf<'a>, WriteHalf<'a>) {
                    (ReadHalf { stream: self }, WriteHalf { stream: self })
                }

                /// Turns the stream into two halves that can move to different tasks.
                ///
                /// It costs one allocation, and no lock. Dropping the writing half ends the stream
                /// in that direction, and the socket closes once both halves are gone.
                ///
                /// The [`tcp`](crate::net::tcp) module has an example.
                #[inline]
                pub fn into_split(self) -> (OwnedReadHalf, OwnedWriteHalf) {
                    let stream = Arc::new(self);
                    let reader = OwnedReadHalf { stream: Arc::clone(&stream) };
                    (reader, OwnedWriteHalf { stream, shut_down_on_drop: true })
                }
            }

            impl OwnedReadHalf {
                /// Puts the stream together again. It fails if `other` came from another stream.
                #[inline]
                pub fn reunite(self, other: OwnedWriteHalf) -> Result<$stream, ReuniteError> {
                    if !Arc::ptr_eq(&self.stream, &other.stream) {
                        return Err(ReuniteError(self, other));
                    }
                    other.forget();
                    Ok(Arc::into_inner(self.stream).expect("a stream has only two halves"))
                }
            }

            impl OwnedWriteHalf {
                /// Puts the stream together again. It fails if `other` came from another stream.
                #[inline]
                pub fn reunite(self, other: OwnedReadHalf) -> Result<$stream, ReuniteError> {
                    other.reunite(self)
                }

                /// Drops this half without ending the stream. The peer sees the end only when the
                /// reading half is dropped too.
                #[inline]
                pub fn forget(mut self) {
                    self.shut_down_on_drop = false;
                }

                fn end_writing(&mut self) -> io::Result<()> {
                    shut_down_writing(&*self.stream)?;
                    self.shut_down_on_drop = false;
                    Ok(())
                }
            }

            impl WriteHalf<'_> {
                fn end_writing(&mut self) -> io::Result<()> {
                    shut_down_writing(self.stream)
                }
            }

            impl Drop for OwnedWriteHalf {
                fn drop(&mut self) {
                    if self.shut_down_on_drop {
                        // Nobody is left to tell of a failure.
                        let _ = self.end_writing();
                    }
                }
            }

            impl fmt::Display for ReuniteError {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    f.write_str("tried to reunite halves that are not from the same socket")
                }
            }

            impl std::error::Error for ReuniteError {}
        }
    };
    (@read $half:ty, $stream:ty, $addr:ty, $read:ident) => {
        $crate::net::shared::methods! {
            $half, self => self.stream.io;
            readiness: ready, readable;
            stream: try_read;
            options: local_addr($addr), peer_addr($addr);
        }
        $crate::net::shared::async_read!(
            $half, self => self.stream.io, $read, socket: stream.io
        );
        $crate::net::shared::halves!(@as_ref $half, $stream);
    };
    (@write $half:ty, $stream:ty, $addr:ty) => {
        $crate::net::shared::methods! {
            $half, self => self.stream.io;
            readiness: ready, writable;
            stream: try_write;
            options: local_addr($addr), peer_addr($addr);
        }
        $crate::net::shared::async_write!(
            $half, self => self.stream.io, socket: stream.io
        );
        $crate::net::shared::halves!(@as_ref $half, $stream);
    };
    (@as_ref $half:ty, $stream:ty) => {
        impl AsRef<$stream> for $half {
            #[inline]
            fn as_ref(&self) -> &$stream {
                &self.stream
            }
        }
    };
}

pub(crate) use halves;
