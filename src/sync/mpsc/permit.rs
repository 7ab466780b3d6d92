//! Reserved places in a bounded channel.

use core::iter::FusedIterator;
use core::{fmt, mem};

use super::Sender;
use super::chan::Chan;
use crate::sync::acquire::Supply;

/// Room for one message, from [`Sender::reserve`]. Dropping it gives the room back.
pub struct Permit<'a, T> {
    pub(super) chan: &'a Chan<T>,
}

impl<T> Permit<'_, T> {
    /// Queues `value`. This cannot wait or fail, even if the channel has been closed since.
    ///
    /// If the receiver has been dropped, `value` is dropped at once. tokio keeps it until the last
    /// sender is gone.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::mpsc;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let (sender, mut receiver) = mpsc::channel(1);
    /// let permit = sender.reserve().await.unwrap();
    /// receiver.close();
    ///
    /// permit.send("last");
    /// assert_eq!(receiver.recv().await, Some("last"));
    /// assert_eq!(receiver.recv().await, None);
    /// # }
    /// ```
    pub fn send(self, value: T) {
        let chan = self.chan;
        mem::forget(self);
        drop(chan.send_reserved(value));
    }
}

impl<T> Drop for Permit<'_, T> {
    fn drop(&mut self) {
        self.chan.give_back(1);
    }
}

impl<T> fmt::Debug for Permit<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Permit").finish_non_exhaustive()
    }
}

/// The permits from [`Sender::reserve_many`]. Dropping it gives back those that it still has.
pub struct PermitIterator<'a, T> {
    pub(super) chan: &'a Chan<T>,
    pub(super) left: usize,
}

impl<'a, T> Iterator for PermitIterator<'a, T> {
    type Item = Permit<'a, T>;

    fn next(&mut self) -> Option<Permit<'a, T>> {
        self.left = self.left.checked_sub(1)?;
        Some(Permit { chan: self.chan })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl<T> ExactSizeIterator for PermitIterator<'_, T> {}
impl<T> FusedIterator for PermitIterator<'_, T> {}

impl<T> Drop for PermitIterator<'_, T> {
    fn drop(&mut self) {
        if self.left > 0 {
            self.chan.give_back(self.left);
        }
    }
}

impl<T> fmt::Debug for PermitIterator<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PermitIterator").field("capacity", &self.left).finish_non_exhaustive()
    }
}

/// Room for one message, with the sender that reserved it. Made by [`Sender::reserve_owned`].
/// Dropping it gives the room back.
///
/// It has no lifetime, so a task can be started with its place for the result already reserved.
///
/// # Examples
///
/// ```
/// use tokaido::sync::mpsc;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (sender, mut results) = mpsc::channel(1);
/// let permit = sender.reserve_owned().await.unwrap();
/// tokaido::spawn(async move { drop(permit.send(6 * 7)) });
///
/// assert_eq!(results.recv().await, Some(42));
/// # }
/// ```
pub struct OwnedPermit<T> {
    /// `None` only while the permit is being used up.
    sender: Option<Sender<T>>,
}

const IN_USE: &str = "a permit has its sender until it is used up";

impl<T> OwnedPermit<T> {
    pub(super) fn new(sender: Sender<T>) -> Self {
        Self { sender: Some(sender) }
    }

    /// As [`Permit::send`], and returns the sender.
    pub fn send(mut self, value: T) -> Sender<T> {
        let sender = self.sender.take().expect(IN_USE);
        Permit { chan: &sender.0 }.send(value);
        sender
    }

    /// Gives the room back, and returns the sender.
    pub fn release(mut self) -> Sender<T> {
        let sender = self.sender.take().expect(IN_USE);
        sender.0.give_back(1);
        sender
    }

    /// Whether both permits are for the same channel.
    pub fn same_channel(&self, other: &Self) -> bool {
        self.same_channel_as_sender(other.sender.as_ref().expect(IN_USE))
    }

    /// Whether this permit is for the channel of `sender`.
    pub fn same_channel_as_sender(&self, sender: &Sender<T>) -> bool {
        self.sender.as_ref().expect(IN_USE).same_channel(sender)
    }
}

impl<T> Drop for OwnedPermit<T> {
    fn drop(&mut self) {
        if let Some(sender) = &self.sender {
            sender.0.give_back(1);
        }
    }
}

impl<T> fmt::Debug for OwnedPermit<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OwnedPermit").finish_non_exhaustive()
    }
}
