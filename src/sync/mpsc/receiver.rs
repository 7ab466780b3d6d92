//! The receivers of bounded and unbounded channels.

use alloc::vec::Vec;
use core::fmt;
use core::future::poll_fn;
use core::task::{Context, Poll};

use super::error::TryRecvError;
use super::inbox::Inbox;
use crate::engine::coop;
use crate::sync::acquire::Supply;

/// Receives from a bounded [`channel`](super::channel).
pub struct Receiver<T>(pub(super) Inbox<T>);

/// Receives from an [`unbounded_channel`](super::unbounded_channel).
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
            /// # Cancel safety
            ///
            /// Cancel safe: a call that does not finish has taken no message.
            pub async fn recv(&mut self) -> Option<T> {
                poll_fn(|cx| self.poll_recv(cx)).await
            }

            /// Waits for a message, appends up to `limit` to `buffer`, and returns how many.
            ///
            /// Returns 0 if `limit` is 0, and where [`recv`](Self::recv) returns `None`.
            ///
            /// # Cancel safety
            ///
            /// Cancel safe: a call that does not finish has taken no message.
            pub async fn recv_many(&mut self, buffer: &mut Vec<T>, limit: usize) -> usize {
                poll_fn(|cx| self.poll_recv_many(cx, buffer, limit)).await
            }

            /// Takes the next message, if there is one now.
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
                coop::budgeted(cx, |cx| self.0.poll_one(Some(cx.waker())))
            }

            /// Polls for [`recv_many`](Self::recv_many). Only the waker of the latest poll is woken.
            pub fn poll_recv_many(
                &mut self,
                cx: &mut Context<'_>,
                buffer: &mut Vec<T>,
                limit: usize,
            ) -> Poll<usize> {
                coop::budgeted(cx, |cx| self.0.poll_many(cx.waker(), buffer, limit))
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
