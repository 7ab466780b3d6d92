//! The senders of bounded and unbounded channels.

use core::fmt;

use super::error::{SendError, TrySendError};
use super::handle::{Strong, Weak};
use super::{OwnedPermit, Permit, PermitIterator};
use crate::engine::coop;
use crate::sync::acquire::{Acquire, Closed, Supply, acquire};

/// Sends to a bounded [`channel`](super::channel). Clone it for more senders.
///
/// # Examples
///
/// A thread can send with [`blocking_send`](Self::blocking_send):
///
/// ```
/// use tokaido::sync::mpsc;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (sender, mut receiver) = mpsc::channel(1);
/// std::thread::spawn(move || sender.blocking_send("from a thread"));
/// assert_eq!(receiver.recv().await, Some("from a thread"));
/// # }
/// ```
///
/// A producer can wait for [`closed`](Self::closed), to stop work that nobody wants any more:
///
/// ```
/// use std::future::pending;
/// use tokaido::sync::mpsc;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (sender, receiver) = mpsc::channel::<u32>(1);
/// let producer = tokaido::spawn(async move {
///     tokaido::select! {
///         value = pending() => sender.send(value).await.is_ok(),
///         () = sender.closed() => false,
///     }
/// });
///
/// drop(receiver);
/// assert!(!producer.await.unwrap());
/// # }
/// ```
pub struct Sender<T>(pub(super) Strong<T>);

/// A [`Sender`] that does not keep the channel open.
///
/// A task that sends messages to itself keeps one of these, so that it still ends when all other
/// senders are gone.
///
/// # Examples
///
/// ```
/// use tokaido::sync::mpsc;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (sender, mut receiver) = mpsc::channel(1);
/// let weak = sender.downgrade();
/// weak.upgrade().unwrap().send("retry").await.unwrap();
///
/// drop(sender);
/// assert!(weak.upgrade().is_none());
/// assert_eq!(receiver.recv().await, Some("retry"));
/// assert_eq!(receiver.recv().await, None);
/// # }
/// ```
pub struct WeakSender<T>(Weak<T>);

/// Sends to an [`unbounded_channel`](super::unbounded_channel). Clone it for more senders.
pub struct UnboundedSender<T>(pub(super) Strong<T>);

/// An [`UnboundedSender`] that does not keep the channel open.
///
/// # Examples
///
/// ```
/// use tokaido::sync::mpsc;
///
/// let (sender, receiver) = mpsc::unbounded_channel::<u8>();
/// let weak = sender.downgrade();
/// drop(sender);
/// assert!(receiver.is_closed() && weak.upgrade().is_none());
/// ```
pub struct WeakUnboundedSender<T>(Weak<T>);

impl<T> Sender<T> {
    /// Waits for room, and queues `value`. Gives it back if the channel is closed.
    ///
    /// Waiting senders are served in the order in which they came. `Ok` does not promise that the
    /// message will be read: the receiver may still be dropped.
    ///
    /// A task that sends to its own full channel waits forever, and so do two tasks that send to
    /// each other's.
    ///
    /// # Cancel safety
    ///
    /// A cancelled call has sent nothing, but it drops `value` and loses its place in the queue. To
    /// keep the value, wait with [`reserve`](Self::reserve) instead.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::mpsc;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let (sender, mut receiver) = mpsc::channel(1);
    /// sender.send("first").await.unwrap();
    /// assert_eq!(receiver.recv().await, Some("first"));
    ///
    /// drop(receiver);
    /// assert_eq!(sender.send("second").await.unwrap_err().0, "second");
    /// # }
    /// ```
    pub async fn send(&self, mut value: T) -> Result<(), SendError<T>> {
        if coop::allows_shortcut() {
            value = match self.0.try_send(value) {
                Ok(()) => {
                    coop::spend();
                    return Ok(());
                }
                Err(refused) => refused.into_inner(),
            };
        }
        match self.0.trace.operation("Sender::send", Acquire::new(&*self.0, 1)).await {
            Ok(()) => self.0.send_reserved(value).map_err(SendError),
            Err(_) => Err(SendError(value)),
        }
    }

    /// Queues `message` if there is room now, and otherwise gives it back.
    ///
    /// Use it where dropping a message is better than waiting, or where the code is not async.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::mpsc::{self, error::TrySendError};
    ///
    /// let (sender, receiver) = mpsc::channel(1);
    /// assert_eq!(sender.try_send(1), Ok(()));
    /// assert_eq!(sender.try_send(2), Err(TrySendError::Full(2)));
    ///
    /// drop(receiver);
    /// assert_eq!(sender.try_send(3), Err(TrySendError::Closed(3)));
    /// ```
    pub fn try_send(&self, message: T) -> Result<(), TrySendError<T>> {
        self.0.try_send(message)
    }

    /// As [`send`](Self::send), but gives `value` back if there is no room within `timeout`.
    ///
    /// # Panics
    ///
    /// Panics where [`time::timeout`](crate::time::timeout) does.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::mpsc::{self, error::SendTimeoutError};
    /// use tokaido::time::Duration;
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let (sender, _receiver) = mpsc::channel(1);
    /// sender.send("fits").await.unwrap();
    ///
    /// let refused = sender.send_timeout("waits", Duration::from_secs(1)).await;
    /// assert_eq!(refused, Err(SendTimeoutError::Timeout("waits")));
    /// # }
    /// ```
    #[cfg(any(feature = "time", feature = "portable"))]
    pub async fn send_timeout(
        &self,
        value: T,
        timeout: core::time::Duration,
    ) -> Result<(), super::error::SendTimeoutError<T>> {
        use super::error::SendTimeoutError::{Closed, Timeout};

        let room = self.0.trace.operation("Sender::send_timeout", Acquire::new(&*self.0, 1));
        match crate::time::timeout(timeout, room).await {
            Ok(Ok(())) => self.0.send_reserved(value).map_err(Closed),
            Ok(Err(_)) => Err(Closed(value)),
            Err(_) => Err(Timeout(value)),
        }
    }

    #[doc = blocking_docs!("send")]
    #[cfg(feature = "std")]
    #[track_caller]
    pub fn blocking_send(&self, value: T) -> Result<(), SendError<T>> {
        crate::engine::wait::block_on(self.send(value))
    }

    /// Waits for room for one message, and holds it. Fails if the channel is closed.
    ///
    /// # Cancel safety
    ///
    /// A cancelled call loses its place in the queue, and passes on any room it had been given.
    ///
    /// # Examples
    ///
    /// In a `select!`, the message is given up only once there is room for it:
    ///
    /// ```
    /// use std::collections::VecDeque;
    /// use tokaido::sync::mpsc;
    /// use tokaido::time::{Duration, sleep};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let (sender, _receiver) = mpsc::channel(1);
    /// let mut outbox = VecDeque::from(["first", "second"]);
    ///
    /// while !outbox.is_empty() {
    ///     tokaido::select! {
    ///         permit = sender.reserve() => permit.unwrap().send(outbox.pop_front().unwrap()),
    ///         () = sleep(Duration::from_secs(1)) => break,
    ///     }
    /// }
    /// assert_eq!(outbox, ["second"]);
    /// # }
    /// ```
    pub async fn reserve(&self) -> Result<Permit<'_, T>, SendError<()>> {
        self.room(1).await.map_err(|_| SendError(()))?;
        Ok(Permit { chan: &self.0 })
    }

    /// As [`reserve`](Self::reserve), for `n` messages. Also fails if the channel can never hold
    /// that many.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::mpsc;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let (sender, receiver) = mpsc::channel(4);
    /// let permits = sender.reserve_many(2).await.unwrap();
    /// for (permit, part) in permits.zip(["head", "body"]) {
    ///     permit.send(part);
    /// }
    /// assert_eq!(receiver.len(), 2);
    /// assert!(sender.reserve_many(5).await.is_err());
    /// # }
    /// ```
    pub async fn reserve_many(&self, n: usize) -> Result<PermitIterator<'_, T>, SendError<()>> {
        if n > self.max_capacity() {
            return Err(SendError(()));
        }
        self.room(n).await.map_err(|_| SendError(()))?;
        Ok(PermitIterator { chan: &self.0, left: n })
    }

    /// As [`reserve`](Self::reserve), with a permit that owns the sender.
    pub async fn reserve_owned(self) -> Result<OwnedPermit<T>, SendError<()>> {
        self.room(1).await.map_err(|_| SendError(()))?;
        Ok(OwnedPermit::new(self))
    }

    #[inline]
    fn room(&self, places: usize) -> impl Future<Output = Result<(), Closed>> {
        self.0.trace.operation("Sender::reserve", acquire(&*self.0, places))
    }

    /// Holds room for one message, if there is some now.
    ///
    /// Use it to avoid building a message that would not fit.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::mpsc;
    ///
    /// let (sender, mut receiver) = mpsc::channel(1);
    /// for round in 0..3 {
    ///     if let Ok(permit) = sender.try_reserve() {
    ///         permit.send(format!("report {round}"));
    ///     }
    /// }
    /// assert_eq!(receiver.try_recv().unwrap(), "report 0");
    /// assert!(receiver.is_empty());
    /// ```
    pub fn try_reserve(&self) -> Result<Permit<'_, T>, TrySendError<()>> {
        self.0.try_reserve(1)?;
        Ok(Permit { chan: &self.0 })
    }

    /// Holds room for `n` messages, if there is that much now.
    pub fn try_reserve_many(&self, n: usize) -> Result<PermitIterator<'_, T>, TrySendError<()>> {
        if n > self.max_capacity() {
            return Err(TrySendError::Full(()));
        }
        self.0.try_reserve(n)?;
        Ok(PermitIterator { chan: &self.0, left: n })
    }

    /// As [`try_reserve`](Self::try_reserve), with a permit that owns the sender. The error gives
    /// the sender back.
    pub fn try_reserve_owned(self) -> Result<OwnedPermit<T>, TrySendError<Self>> {
        match self.0.try_reserve(1) {
            Ok(()) => Ok(OwnedPermit::new(self)),
            Err(TrySendError::Full(())) => Err(TrySendError::Full(self)),
            Err(TrySendError::Closed(())) => Err(TrySendError::Closed(self)),
        }
    }

    /// How many more messages fit now. Places that are reserved count as taken.
    ///
    /// Another sender may take the room at any moment, so use [`try_reserve`](Self::try_reserve) to
    /// act on it.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::mpsc;
    ///
    /// let (sender, _receiver) = mpsc::channel(5);
    /// sender.try_send(()).unwrap();
    /// assert_eq!((sender.capacity(), sender.max_capacity()), (4, 5));
    /// ```
    pub fn capacity(&self) -> usize {
        self.0.room()
    }

    /// The size that the channel was made with.
    pub fn max_capacity(&self) -> usize {
        self.0.capacity
    }
}

impl<T> UnboundedSender<T> {
    /// Queues `message`, or gives it back if the channel is closed. It never waits.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::mpsc;
    ///
    /// let (sender, receiver) = mpsc::unbounded_channel();
    /// assert!(sender.send("queued").is_ok());
    ///
    /// drop(receiver);
    /// assert_eq!(sender.send("refused").unwrap_err().0, "refused");
    /// ```
    pub fn send(&self, message: T) -> Result<(), SendError<T>> {
        self.0.try_send(message).map_err(|closed| SendError(closed.into_inner()))
    }
}

macro_rules! sender_methods {
    ($sender:ident, $weak:ident) => {
        impl<T> $sender<T> {
            /// Waits until the receiver has been closed or dropped.
            ///
            /// # Cancel safety
            ///
            /// This method is cancel safe.
            pub async fn closed(&self) {
                self.0.closed().await;
            }

            /// Whether the receiver has been closed or dropped.
            pub fn is_closed(&self) -> bool {
                self.0.is_closed()
            }

            /// Whether both send to the same receiver.
            pub fn same_channel(&self, other: &Self) -> bool {
                self.0.same_channel(&other.0)
            }

            /// Makes a sender that does not keep the channel open.
            #[must_use = "this makes a weak sender, and leaves the strong one as it is"]
            pub fn downgrade(&self) -> $weak<T> {
                $weak(self.0.downgrade())
            }

            /// How many senders there are, not counting weak ones.
            pub fn strong_count(&self) -> usize {
                self.0.senders.strong()
            }

            /// How many weak senders there are.
            pub fn weak_count(&self) -> usize {
                self.0.senders.weak()
            }
        }

        impl<T> Clone for $sender<T> {
            fn clone(&self) -> Self {
                Self(self.0.clone())
            }
        }

        impl<T> fmt::Debug for $sender<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($sender)).field("is_closed", &self.is_closed()).finish()
            }
        }

        impl<T> $weak<T> {
            /// Makes a sender, unless the last one has gone.
            pub fn upgrade(&self) -> Option<$sender<T>> {
                self.0.upgrade().map($sender)
            }

            /// How many senders there are, not counting weak ones.
            pub fn strong_count(&self) -> usize {
                self.0.0.senders.strong()
            }

            /// How many weak senders there are.
            pub fn weak_count(&self) -> usize {
                self.0.0.senders.weak()
            }
        }

        impl<T> Clone for $weak<T> {
            fn clone(&self) -> Self {
                Self(self.0.clone())
            }
        }

        impl<T> fmt::Debug for $weak<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(stringify!($weak))
            }
        }
    };
}

sender_methods!(Sender, WeakSender);
sender_methods!(UnboundedSender, WeakUnboundedSender);
