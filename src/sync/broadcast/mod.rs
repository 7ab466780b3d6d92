//! A channel in which every receiver gets a clone of every message.
//!
//! Senders never wait. The channel keeps a fixed number of messages, and a new one overwrites the
//! oldest. A receiver that missed some gets [`RecvError::Lagged`] once, and then goes on with the
//! oldest that is left. A message is dropped as soon as all receivers have read it.
//!
//! ```
//! use tokaido::sync::broadcast::{self, error::RecvError};
//!
//! # #[tokaido::main(flavor = "current_thread")] async fn main() {
//! let (sender, mut quick) = broadcast::channel(2);
//! let mut slow = sender.subscribe();
//! for number in 1..=3 {
//!     sender.send(number).unwrap();
//!     assert_eq!(quick.recv().await, Ok(number));
//! }
//! assert_eq!(slow.recv().await, Err(RecvError::Lagged(1)));
//! assert_eq!(slow.recv().await, Ok(2));
//! # }
//! ```

pub mod error;
mod ring;

use alloc::sync::Arc;
use core::fmt;

use self::error::{RecvError, SendError, TryRecvError};
use self::ring::{Cursor, Ring};
use super::budgeted::budgeted;

/// Makes a channel that keeps `capacity` messages, rounded up to a power of two.
///
/// The capacity is how far a receiver may fall behind before it misses messages. Each receiver
/// clones each message, so wrap a large one in an `Arc`.
///
/// # Panics
///
/// Panics if `capacity` is 0, or above `usize::MAX / 2`.
///
/// # Examples
///
/// ```
/// use tokaido::sync::broadcast;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (sender, mut first) = broadcast::channel(16);
/// let mut second = sender.subscribe();
/// sender.send("departed").unwrap();
///
/// assert_eq!(first.recv().await, Ok("departed"));
/// assert_eq!(second.recv().await, Ok("departed"));
/// # }
/// ```
#[track_caller]
pub fn channel<T: Clone>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    let sender = Sender::new(capacity);
    let receiver = sender.subscribe();
    (sender, receiver)
}

/// Sends to a broadcast [`channel`]. Clone it for more senders.
pub struct Sender<T> {
    ring: Arc<Ring<T>>,
}

impl<T> Sender<T> {
    /// As [`channel`], with no receiver yet.
    #[track_caller]
    pub fn new(capacity: usize) -> Self {
        assert!(capacity > 0, "broadcast channel capacity cannot be zero");
        assert!(capacity <= usize::MAX / 2, "broadcast channel capacity exceeded `usize::MAX / 2`");
        Self { ring: Arc::new(Ring::new(capacity.next_power_of_two())) }
    }

    /// Sends `value` to the present receivers, and returns how many there are.
    ///
    /// With none it gives `value` back, and works again after a [`subscribe`](Self::subscribe).
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::broadcast;
    ///
    /// let sender = broadcast::Sender::new(16);
    /// assert_eq!(sender.send("unheard").unwrap_err().0, "unheard");
    ///
    /// let _receiver = sender.subscribe();
    /// assert_eq!(sender.send("heard").unwrap(), 1);
    /// ```
    pub fn send(&self, value: T) -> Result<usize, SendError<T>> {
        self.ring.send(value).map_err(SendError)
    }

    /// Makes a receiver for the messages that are sent from now on.
    ///
    /// Subscribe before you spawn the task that receives. A task that subscribes for itself misses
    /// what is sent before it first runs.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::broadcast;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let sender = broadcast::Sender::new(16);
    /// let mut receiver = sender.subscribe();
    /// let listener = tokaido::spawn(async move { receiver.recv().await });
    ///
    /// sender.send("hello").unwrap();
    /// assert_eq!(listener.await.unwrap(), Ok("hello"));
    /// # }
    /// ```
    pub fn subscribe(&self) -> Receiver<T> {
        Receiver::new(&self.ring)
    }

    /// Makes a sender that does not keep the channel open.
    #[must_use = "this makes a weak sender, and leaves the strong one as it is"]
    pub fn downgrade(&self) -> WeakSender<T> {
        WeakSender::new(&self.ring)
    }

    /// How many messages the channel keeps because some receiver has not read them.
    pub fn len(&self) -> usize {
        self.ring.retained()
    }

    /// Whether all receivers have read everything.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many receivers there are.
    pub fn receiver_count(&self) -> usize {
        self.ring.receivers()
    }

    /// Whether both send to the same channel.
    pub fn same_channel(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.ring, &other.ring)
    }

    /// Waits until there are no receivers.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::broadcast;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let (sender, mut receiver) = broadcast::channel(1);
    /// tokaido::spawn(async move { receiver.recv().await });
    ///
    /// sender.send("shut down").unwrap();
    /// sender.closed().await;
    /// assert_eq!(sender.receiver_count(), 0);
    /// # }
    /// ```
    pub async fn closed(&self) {
        self.ring.no_receivers().await;
    }

    /// How many senders there are, not counting weak ones.
    pub fn strong_count(&self) -> usize {
        self.ring.senders.strong()
    }

    /// How many weak senders there are.
    pub fn weak_count(&self) -> usize {
        self.ring.senders.weak()
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        self.ring.senders.add_strong();
        Self { ring: self.ring.clone() }
    }
}

impl<T> Drop for Sender<T> {
    fn drop(&mut self) {
        if self.ring.senders.remove_strong() {
            self.ring.close();
        }
    }
}

/// A [`Sender`] that does not keep the channel open.
///
/// # Examples
///
/// ```
/// use tokaido::sync::broadcast;
///
/// let (sender, receiver) = broadcast::channel::<u8>(1);
/// let weak = sender.downgrade();
/// assert!(weak.upgrade().is_some());
///
/// drop(sender);
/// assert!(receiver.is_closed() && weak.upgrade().is_none());
/// ```
pub struct WeakSender<T> {
    ring: Arc<Ring<T>>,
}

impl<T> WeakSender<T> {
    fn new(ring: &Arc<Ring<T>>) -> Self {
        ring.senders.add_weak();
        Self { ring: ring.clone() }
    }

    /// Makes a sender, unless the last one has gone.
    #[must_use]
    pub fn upgrade(&self) -> Option<Sender<T>> {
        self.ring.senders.upgrade().then(|| Sender { ring: self.ring.clone() })
    }

    /// How many senders there are, not counting weak ones.
    pub fn strong_count(&self) -> usize {
        self.ring.senders.strong()
    }

    /// How many weak senders there are.
    pub fn weak_count(&self) -> usize {
        self.ring.senders.weak()
    }
}

impl<T> Clone for WeakSender<T> {
    fn clone(&self) -> Self {
        Self::new(&self.ring)
    }
}

impl<T> Drop for WeakSender<T> {
    fn drop(&mut self) {
        self.ring.senders.remove_weak();
    }
}

/// Receives from a broadcast [`channel`].
///
/// It cannot be cloned: use [`Sender::subscribe`] or [`resubscribe`](Self::resubscribe). A receiver
/// that is kept but never read makes the channel hold on to a full buffer of messages.
pub struct Receiver<T> {
    ring: Arc<Ring<T>>,
    cursor: Cursor,
}

impl<T> Receiver<T> {
    fn new(ring: &Arc<Ring<T>>) -> Self {
        Self { ring: ring.clone(), cursor: ring.subscribe() }
    }

    /// How many messages this receiver has not read, counting those that were overwritten.
    pub fn len(&self) -> usize {
        usize::try_from(self.ring.behind(&self.cursor)).unwrap_or(usize::MAX)
    }

    /// Whether this receiver has read everything.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether both receive from the same channel.
    pub fn same_channel(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.ring, &other.ring)
    }

    /// How many senders there are, not counting weak ones.
    pub fn sender_strong_count(&self) -> usize {
        self.ring.senders.strong()
    }

    /// How many weak senders there are.
    pub fn sender_weak_count(&self) -> usize {
        self.ring.senders.weak()
    }

    /// Whether all senders are gone. Messages may be left.
    pub fn is_closed(&self) -> bool {
        self.ring.is_closed()
    }
}

impl<T: Clone> Receiver<T> {
    /// Makes a receiver for the messages that are sent from now on, without this one's backlog.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::broadcast;
    ///
    /// let (sender, mut old) = broadcast::channel(4);
    /// sender.send(1).unwrap();
    /// let mut new = old.resubscribe();
    /// sender.send(2).unwrap();
    ///
    /// assert_eq!((old.try_recv(), new.try_recv()), (Ok(1), Ok(2)));
    /// ```
    pub fn resubscribe(&self) -> Self {
        Self::new(&self.ring)
    }

    /// Waits for the next message.
    ///
    /// # Errors
    ///
    /// [`RecvError::Closed`] means that all senders are gone and nothing is left.
    /// [`RecvError::Lagged`] means that messages were missed, and the receiver still works. So
    /// `while let Ok(…)` is usually a mistake: it ends the loop at the first lag.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe: a call that does not finish has taken no message.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::broadcast::{self, error::RecvError};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let (sender, mut receiver) = broadcast::channel(2);
    /// for number in 1..=5 {
    ///     sender.send(number).unwrap();
    /// }
    /// drop(sender);
    ///
    /// let (mut got, mut missed) = (Vec::new(), 0);
    /// loop {
    ///     match receiver.recv().await {
    ///         Ok(number) => got.push(number),
    ///         Err(RecvError::Lagged(count)) => missed += count,
    ///         Err(RecvError::Closed) => break,
    ///     }
    /// }
    /// assert_eq!((got, missed), (vec![4, 5], 3));
    /// # }
    /// ```
    pub async fn recv(&mut self) -> Result<T, RecvError> {
        budgeted(async {
            loop {
                match self.try_recv() {
                    Ok(message) => return Ok(message),
                    Err(TryRecvError::Closed) => return Err(RecvError::Closed),
                    Err(TryRecvError::Lagged(missed)) => return Err(RecvError::Lagged(missed)),
                    Err(TryRecvError::Empty) => {}
                }
                self.ring.wait(&self.cursor).await;
            }
        })
        .await
    }

    /// Takes the next message, if there is one now.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::broadcast::{self, error::TryRecvError};
    ///
    /// let (sender, mut receiver) = broadcast::channel(4);
    /// assert_eq!(receiver.try_recv(), Err(TryRecvError::Empty));
    ///
    /// sender.send(1).unwrap();
    /// assert_eq!(receiver.try_recv(), Ok(1));
    /// ```
    pub fn try_recv(&mut self) -> Result<T, TryRecvError> {
        self.ring.try_recv(&mut self.cursor)
    }

    #[doc = blocking_docs!("recv")]
    #[cfg(feature = "std")]
    #[track_caller]
    pub fn blocking_recv(&mut self) -> Result<T, RecvError> {
        crate::engine::wait::block_on(self.recv())
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        self.ring.unsubscribe(&self.cursor);
    }
}

macro_rules! debug_as_name {
    ($($end:ident),+) => {$(
        impl<T> fmt::Debug for $end<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(concat!("broadcast::", stringify!($end)))
            }
        }
    )+};
}

debug_as_name!(Sender, WeakSender, Receiver);
