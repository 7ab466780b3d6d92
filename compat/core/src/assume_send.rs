//! From `embedded-io-async`, whose futures need not be `Send`, to traits whose futures are.

#![allow(unsafe_code)]

use core::pin::Pin;
use core::task::{Context, Poll};

use embedded_io_async as embedded;
use tokaido::portable;

use crate::embedded::{embedded_position, io_error};

/// Gives a stream of `embedded-io-async` the traits of `tokaido::portable`.
///
/// Those traits promise that a stream and its futures are `Send`, and `embedded-io-async` gives no
/// way to ask for that. So the caller vouches for it. [`FromEmbedded`](crate::FromEmbedded) needs
/// no such promise.
///
/// ```
/// use tokaido::portable::Read;
/// use tokaido_compat_core::AssumeSend;
///
/// // SAFETY: a slice is `Send`, and so is a read of it.
/// let mut reader = unsafe { AssumeSend::new(&b"abc"[..]) };
/// let mut text = String::new();
/// futures::executor::block_on(reader.read_to_string(&mut text))?;
/// assert_eq!(text, "abc");
/// # tokaido::portable::Result::Ok(())
/// ```
#[derive(Debug)]
pub struct AssumeSend<T>(T);

// SAFETY: the caller of `new` has vouched for the stream.
unsafe impl<T> Send for AssumeSend<T> {}

impl<T> AssumeSend<T> {
    /// Wraps `inner`.
    ///
    /// # Safety
    ///
    /// Either `inner` and the futures of its calls are safe to move to another thread, or they stay
    /// on this one, as in a program with one core and no threads.
    pub const unsafe fn new(inner: T) -> Self {
        Self(inner)
    }

    /// Returns the stream.
    pub fn into_inner(self) -> T {
        self.0
    }
}

/// A call on the stream of an [`AssumeSend`].
struct Vouched<F>(F);

// SAFETY: the caller of `AssumeSend::new` has vouched for the stream's futures.
unsafe impl<F> Send for Vouched<F> {}

impl<T, E: embedded::Error, F: Future<Output = Result<T, E>>> Future for Vouched<F> {
    type Output = portable::Result<T>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        // SAFETY: nothing moves the field out, and the wrapper has no destructor.
        let call = unsafe { self.map_unchecked_mut(|this| &mut this.0) };
        call.poll(cx).map_err(|error| io_error(error).into())
    }
}

impl<T: embedded::Read> portable::Read for AssumeSend<T> {
    fn read(&mut self, buf: &mut [u8]) -> impl Future<Output = portable::Result<usize>> + Send {
        Vouched(async { self.0.read(buf).await })
    }
}

impl<T: embedded::Write> portable::Write for AssumeSend<T> {
    fn write(&mut self, buf: &[u8]) -> impl Future<Output = portable::Result<usize>> + Send {
        Vouched(async { self.0.write(buf).await })
    }

    fn flush(&mut self) -> impl Future<Output = portable::Result<()>> + Send {
        Vouched(async { self.0.flush().await })
    }
}

impl<T: embedded::Seek> portable::Seek for AssumeSend<T> {
    fn seek(
        &mut self,
        to: portable::SeekFrom,
    ) -> impl Future<Output = portable::Result<u64>> + Send {
        Vouched(async move { self.0.seek(embedded_position(to.into())).await })
    }
}
