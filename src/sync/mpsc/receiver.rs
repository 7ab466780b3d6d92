//! The receivers of bounded and unbounded channels.

use alloc::vec::Vec;
use core::fmt;
use core::future::poll_fn;
use core::task::{Context, Poll};

use super::error::TryRecvError;
use super::inbox::Inbox;
use crate::engine::coop;
use crate::engine::coop::Awaited;
use crate::sync::acquire::Supply;

const MESSAGE: Awaited = Awaited::Event("a message in an `mpsc` channel");

/// Receives from a bounded [`channel`](super::channel).
///
/// There is only one, and it cannot be cloned. Dropping it closes the channel, and drops the
/// messages that are left.
///
/// # Examples
///
/// This handles messages in batches, and shuts down without losing any:
///
/// ```
/// use tokaido::sync::mpsc;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (sender, mut receiver) = mpsc::channel(8);
/// for number in 1..=3 {
///     sender.send(number).await.unwrap();
/// }
/// receiver.close();
/// assert!(sender.send(4).await.is_err());
///
/// let mut batches = Vec::new();
/// let mut batch = Vec::new();
/// while receiver.recv_many(&mut batch, 2).await > 0 {
///     batches.push(std::mem::take(&mut batch));
/// }
/// assert_eq!(batches, [vec![1, 2], vec![3]]);
/// # }
/// ```
///
/// A thread can receive with [`blocking_recv`](Self::blocking_recv):
///
/// ```
/// use tokaido::sync::mpsc;
/// use tokaido::task;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (sender, mut receiver) = mpsc::channel(8);
/// let thread = task::spawn_blocking(move || receiver.blocking_recv());
///
/// sender.send("a line to log").await.unwrap();
/// assert_eq!(thread.await.unwrap(), Some("a line to log"));
/// # }
/// ```
///
/// With [`poll_recv`](Self::poll_recv), it becomes a `Stream`:
///
/// ```
/// use futures::StreamExt;
/// use tokaido::sync::mpsc;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (sender, mut receiver) = mpsc::channel(8);
/// tokaido::spawn(async move { sender.send(1).await });
///
/// let stream = futures::stream::poll_fn(move |cx| receiver.poll_recv(cx));
/// assert_eq!(stream.collect::<Vec<_>>().await, [1]);
/// # }
/// ```
pub struct Receiver<T>(pub(super) Inbox<T>);

/// Receives from an [`unbounded_channel`](super::unbounded_channel).
///
/// It is used as a [`Receiver`] is.
///
/// # Examples
///
/// [`try_recv`](Self::try_recv) takes what is there, without waiting:
///
/// ```
/// use tokaido::sync::mpsc::{self, error::TryRecvError};
///
/// let (sender, mut receiver) = mpsc::unbounded_channel();
/// sender.send(1).unwrap();
/// assert_eq!(receiver.try_recv(), Ok(1));
/// assert_eq!(receiver.try_recv(), Err(TryRecvError::Empty));
///
/// drop(sender);
/// assert_eq!(receiver.try_recv(), Err(TryRecvError::Disconnected));
/// ```
pub struct UnboundedReceiver<T>(pub(super) Inbox<T>);

impl<T> Receiver<T> {
    /// How many more messages fit now. Places that are reserved count as taken.
    pub fn capacity(&self) -> usize {
        self.0.chan.room()
    }

    /// The size that the channel was made with.
    pub fn max_capacity(&self) -> usize {
        self.0.chan.capacity
    }
}

macro_rules! receiver_methods {
    ($receiver:ident) => {
        impl<T> $receiver<T> {
            /// Waits for the next message.
            ///
            /// Returns `None` once the channel is empty and nothing more can come: all senders are
            /// gone, or it is [closed](Self::close) and no permit is left.
            ///
            /// If this never returns `None`, a sender is still alive somewhere, often in the
            /// receiving task itself.
            ///
            /// # Cancel safety
            ///
            /// This method is cancel safe: a call that does not finish has taken no message.
            pub async fn recv(&mut self) -> Option<T> {
                poll_fn(|cx| self.poll_recv(cx)).await
            }

            /// Waits for a message, appends up to `limit` to `buffer`, and returns how many.
            ///
            /// Returns 0 if `limit` is 0, and where [`recv`](Self::recv) returns `None`.
            ///
            /// It does not wait for `limit` messages, but takes those that are there. It does not
            /// clear `buffer` first.
            ///
            /// # Cancel safety
            ///
            /// This method is cancel safe: a call that does not finish has taken no message.
            pub async fn recv_many(&mut self, buffer: &mut Vec<T>, limit: usize) -> usize {
                poll_fn(|cx| self.poll_recv_many(cx, buffer, limit)).await
            }

            /// Takes the next message, if there is one now.
            ///
            /// # Errors
            ///
            /// [`TryRecvError::Empty`] means that more may come, and [`TryRecvError::Disconnected`]
            /// that nothing will. Do not call this in a loop to wait: that keeps the thread from
            /// the tasks that would send.
            pub fn try_recv(&mut self) -> Result<T, TryRecvError> {
                match self.0.poll_one(None) {
                    Poll::Ready(message) => message.ok_or(TryRecvError::Disconnected),
                    Poll::Pending => Err(TryRecvError::Empty),
                }
            }

            #[doc = blocking_docs!("recv")]
            #[cfg(feature = "std")]
            #[track_caller]
            pub fn blocking_recv(&mut self) -> Option<T> {
                crate::engine::wait::block_on(self.recv())
            }

            #[doc = blocking_docs!("recv_many")]
            #[cfg(feature = "std")]
            #[track_caller]
            pub fn blocking_recv_many(&mut self, buffer: &mut Vec<T>, limit: usize) -> usize {
                crate::engine::wait::block_on(self.recv_many(buffer, limit))
            }

            /// Polls for [`recv`](Self::recv). Only the waker of the latest poll is woken.
            #[inline]
            pub fn poll_recv(&mut self, cx: &mut Context<'_>) -> Poll<Option<T>> {
                coop::awaiting(MESSAGE, cx, |cx| self.0.poll_one(Some(cx.waker())))
            }

            /// Polls for [`recv_many`](Self::recv_many). Only the waker of the latest poll is
            /// woken.
            pub fn poll_recv_many(
                &mut self,
                cx: &mut Context<'_>,
                buffer: &mut Vec<T>,
                limit: usize,
            ) -> Poll<usize> {
                coop::awaiting(MESSAGE, cx, |cx| self.0.poll_many(cx.waker(), buffer, limit))
            }

            /// Makes further sends fail. Messages that are queued can still be received, and so can
            /// those of permits that were reserved before.
            pub fn close(&mut self) {
                self.0.chan.close();
            }

            /// Whether [`close`](Self::close) has been called or all senders are gone. Messages may
            /// be left.
            pub fn is_closed(&self) -> bool {
                self.0.chan.is_closed() || self.sender_strong_count() == 0
            }

            /// Whether no message is queued.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// How many messages are queued.
            pub fn len(&self) -> usize {
                self.0.len()
            }

            /// How many senders there are, not counting weak ones.
            pub fn sender_strong_count(&self) -> usize {
                self.0.chan.senders.strong()
            }

            /// How many weak senders there are.
            pub fn sender_weak_count(&self) -> usize {
                self.0.chan.senders.weak()
            }
        }

        impl<T> fmt::Debug for $receiver<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($receiver))
                    .field("len", &self.len())
                    .field("is_closed", &self.is_closed())
                    .finish()
            }
        }
    };
}

receiver_methods!(Receiver);
receiver_methods!(UnboundedReceiver);
