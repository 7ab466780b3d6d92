//! A channel for a single value.
//!
//! Sending never waits, so it works from any code. The [`Receiver`] is a future.
//!
//! ```
//! use tokaido::sync::oneshot;
//!
//! # #[tokaido::main(flavor = "current_thread")] async fn main() {
//! let (sender, receiver) = oneshot::channel();
//! std::thread::spawn(move || sender.send(53));
//! assert_eq!(receiver.await, Ok(53));
//! # }
//! ```
//!
//! An end can go to another thread only if the value can:
//!
//! ```compile_fail,E0277
//! let (sender, _) = tokaido::sync::oneshot::channel::<std::rc::Rc<u8>>();
//! std::thread::spawn(move || drop(sender));
//! ```

pub mod error;
mod raw;

use core::fmt;
use core::future::poll_fn;
use core::pin::Pin;
use core::task::{Context, Poll, Waker, ready};

use self::error::{RecvError, TryRecvError};
use self::raw::{RawReceiver, RawSender};
use crate::engine::{coop, instrument};

/// Makes a channel for one value.
#[track_caller]
pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = raw::pair();
    let (sending, receiving) = instrument::oneshot();
    (Sender(sender, sending), Receiver(Some(receiver), receiving))
}

/// Sends the value of a oneshot [`channel`]. Dropping it unused makes the receiver fail.
pub struct Sender<T>(RawSender<T>, instrument::Sender);

impl<T> Sender<T> {
    /// Sends `t`, or gives it back if the receiver has been closed or dropped.
    ///
    /// `Ok` does not promise that the value will be read: the receiver may still be dropped.
    pub fn send(self, t: T) -> Result<(), T> {
        self.0.send(t).map_or(Ok(()), Err).inspect(|()| self.1.sent())
    }

    /// Waits until the receiver has been closed or dropped, so that work on the value can stop.
    ///
    /// # Cancel safety
    ///
    /// Cancel safe.
    pub async fn closed(&mut self) {
        let closed = poll_fn(|cx| coop::budgeted(cx, |cx| self.0.poll_closed(cx.waker())));
        self.1.closed(closed).await;
    }

    /// Whether the receiver has been closed or dropped.
    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }

    /// Polls for [`closed`](Self::closed). Only the waker of the latest call is woken.
    pub fn poll_closed(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        coop::budgeted(cx, |cx| self.0.poll_closed(cx.waker()))
    }
}

impl<T> fmt::Debug for Sender<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sender").field("is_closed", &self.is_closed()).finish()
    }
}

/// The future of the value of a oneshot [`channel`].
///
/// # Panics
///
/// If it is polled once it [has terminated](Self::is_terminated).
///
/// # Cancel safety
///
/// Awaiting `&mut receiver` is cancel safe: the value stays in the channel until a poll returns it.
pub struct Receiver<T>(Option<RawReceiver<T>>, instrument::Receiver);

impl<T> Receiver<T> {
    /// Makes any later `send` fail. A value that was sent before can still be received.
    pub fn close(&mut self) {
        if let Some(sender) = self.0.as_mut().and_then(RawReceiver::close) {
            sender.wake();
        }
    }

    /// Whether the outcome has been returned, by a poll or by [`try_recv`](Self::try_recv).
    pub fn is_terminated(&self) -> bool {
        self.0.is_none()
    }

    /// Whether no value is waiting to be received.
    pub fn is_empty(&self) -> bool {
        !self.0.as_ref().is_some_and(RawReceiver::has_value)
    }

    /// Takes the value if it has been sent.
    pub fn try_recv(&mut self) -> Result<T, TryRecvError> {
        match self.poll_value(None) {
            Poll::Ready(value) => value.ok_or(TryRecvError::Closed),
            Poll::Pending => Err(TryRecvError::Empty),
        }
    }

    /// Blocks the thread until the outcome is known, for code that is not async.
    ///
    /// # Panics
    ///
    /// Where [`Mutex::blocking_lock`](super::Mutex::blocking_lock) does.
    #[cfg(feature = "std")]
    #[track_caller]
    pub fn blocking_recv(self) -> Result<T, RecvError> {
        crate::engine::wait::block_on(self)
    }

    #[inline]
    fn poll_value(&mut self, waker: Option<&Waker>) -> Poll<Option<T>> {
        let Some(raw) = &mut self.0 else { return Poll::Ready(None) };
        let value = ready!(self.1.poll(|| raw.poll(waker)));
        self.0 = None;
        Poll::Ready(value.inspect(|_| self.1.received()))
    }
}

impl<T> Future for Receiver<T> {
    type Output = Result<T, RecvError>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        assert!(!self.is_terminated(), "called after complete");
        coop::budgeted(cx, |cx| self.poll_value(Some(cx.waker())))
            .map(|value| value.ok_or(RecvError(())))
    }
}

impl<T> fmt::Debug for Receiver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver")
            .field("is_empty", &self.is_empty())
            .field("is_terminated", &self.is_terminated())
            .finish()
    }
}
