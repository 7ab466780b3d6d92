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
use crate::engine::coop;
use crate::engine::coop::Awaited;
use crate::options::instrument;

const CLOSE: Awaited = Awaited::Event("the receiver of a `oneshot` channel to close");

/// Makes a channel for one value.
///
/// # Examples
///
/// If the sender is dropped unused, as when its task panics, the receiver gets an error instead of
/// waiting forever:
///
/// ```
/// use tokaido::sync::oneshot;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (sender, receiver) = oneshot::channel::<u32>();
/// drop(sender);
/// assert!(receiver.await.is_err());
/// # }
/// ```
#[track_caller]
pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = raw::pair();
    let (sending, receiving) = instrument::oneshot();
    (Sender(sender, sending), Receiver(Some(receiver), receiving))
}

/// Sends the value of a oneshot [`channel`]. Dropping it unused makes the receiver fail.
///
/// [`send`](Self::send) consumes the sender. To send from `Drop`, or from a method that takes
/// `&mut self`, keep it in an `Option`.
///
/// # Examples
///
/// ```
/// use tokaido::sync::oneshot;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// struct Job(Option<oneshot::Sender<&'static str>>);
///
/// impl Drop for Job {
///     fn drop(&mut self) {
///         if let Some(sender) = self.0.take() {
///             let _ = sender.send("dropped");
///         }
///     }
/// }
///
/// let (sender, receiver) = oneshot::channel();
/// drop(Job(Some(sender)));
/// assert_eq!(receiver.await, Ok("dropped"));
/// # }
/// ```
pub struct Sender<T>(RawSender<T>, instrument::Sender);

impl<T> Sender<T> {
    /// Sends `t`, or gives it back if the receiver has been closed or dropped.
    ///
    /// `Ok` does not promise that the value will be read: the receiver may still be dropped.
    ///
    /// A server should not unwrap the result, since an error only means that the caller has stopped
    /// waiting.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::oneshot;
    ///
    /// let (sender, receiver) = oneshot::channel();
    /// drop(receiver);
    /// assert_eq!(sender.send("reply"), Err("reply"));
    /// ```
    pub fn send(self, t: T) -> Result<(), T> {
        self.0.send(t).map_or(Ok(()), Err).inspect(|()| self.1.sent())
    }

    /// Waits until the receiver has been closed or dropped, so that work on the value can stop.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::oneshot;
    /// use tokaido::time::{Duration, sleep, timeout};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let (mut reply, answer) = oneshot::channel();
    /// let server = tokaido::spawn(async move {
    ///     tokaido::select! {
    ///         () = sleep(Duration::from_secs(60)) => reply.send(42).is_ok(),
    ///         () = reply.closed() => false,
    ///     }
    /// });
    ///
    /// assert!(timeout(Duration::from_secs(1), answer).await.is_err());
    /// assert!(!server.await.unwrap());
    /// # }
    /// ```
    pub async fn closed(&mut self) {
        let closed = poll_fn(|cx| coop::awaiting(CLOSE, cx, |cx| self.0.poll_closed(cx.waker())));
        self.1.closed(closed).await;
    }

    /// Whether the receiver has been closed or dropped.
    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }

    /// Polls for [`closed`](Self::closed). Only the waker of the latest call is woken.
    pub fn poll_closed(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        coop::awaiting(CLOSE, cx, |cx| self.0.poll_closed(cx.waker()))
    }
}

impl<T> fmt::Debug for Sender<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sender").field("is_closed", &self.is_closed()).finish()
    }
}

/// The future of the value of a oneshot [`channel`].
///
/// It has no `recv` method: await the receiver itself.
///
/// # Panics
///
/// Panics if it is polled once it [has terminated](Self::is_terminated).
///
/// # Cancel safety
///
/// Awaiting `&mut receiver` is cancel safe: the value stays in the channel until a poll returns it.
///
/// # Examples
///
/// In a loop, select on `&mut receiver`, and leave the loop when it completes:
///
/// ```
/// use tokaido::sync::oneshot;
/// use tokaido::time::{Duration, interval, sleep};
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let (stop, mut stopped) = oneshot::channel();
/// tokaido::spawn(async {
///     sleep(Duration::from_millis(2500)).await;
///     stop.send(())
/// });
///
/// let mut ticks = interval(Duration::from_secs(1));
/// let mut rounds = 0;
/// loop {
///     tokaido::select! {
///         _ = ticks.tick() => rounds += 1,
///         _ = &mut stopped => break,
///     }
/// }
/// assert_eq!(rounds, 3);
/// # }
/// ```
pub struct Receiver<T>(Option<RawReceiver<T>>, instrument::Receiver);

impl<T> Receiver<T> {
    /// Makes any later `send` fail. A value that was sent before can still be received.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::oneshot;
    ///
    /// let (sender, mut receiver) = oneshot::channel();
    /// sender.send("in time").unwrap();
    /// receiver.close();
    /// assert_eq!(receiver.try_recv(), Ok("in time"));
    /// ```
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
    ///
    /// After any result but [`TryRecvError::Empty`], awaiting the receiver panics.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::oneshot::{self, error::TryRecvError};
    ///
    /// let (sender, mut receiver) = oneshot::channel();
    /// assert_eq!(receiver.try_recv(), Err(TryRecvError::Empty));
    ///
    /// sender.send(7).unwrap();
    /// assert_eq!(receiver.try_recv(), Ok(7));
    /// assert_eq!(receiver.try_recv(), Err(TryRecvError::Closed));
    /// ```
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
    /// Panics where [`Mutex::blocking_lock`](super::Mutex::blocking_lock) does.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::runtime::Runtime;
    /// use tokaido::sync::oneshot;
    ///
    /// let runtime = Runtime::new().unwrap();
    /// let (sender, receiver) = oneshot::channel();
    /// runtime.spawn(async { sender.send("from a task") });
    ///
    /// assert_eq!(receiver.blocking_recv(), Ok("from a task"));
    /// ```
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
        coop::awaiting(Awaited::Event("the value of a `oneshot` channel"), cx, |cx| {
            self.poll_value(Some(cx.waker()))
        })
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
