//! The sending end of a watch channel.

use alloc::sync::Arc;
use core::mem;

use super::error::SendError;
use super::value::Value;
use super::{CLOSED, ONE_VERSION, Receiver, Ref, Shared};
use crate::sync::Notify;
use crate::sync::budgeted::budgeted;
use crate::sys::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sys::sync::atomic::{AtomicU64, AtomicUsize};

/// Changes the value of a watch [`channel`](super::channel). Clone it for more senders.
///
/// A change blocks the thread while a [`Ref`] of the value is alive. Without std,
/// [`send`](Self::send) never waits, and the other methods spin.
#[derive(Debug)]
pub struct Sender<T> {
    shared: Arc<Shared<T>>,
}

impl<T> Sender<T> {
    /// Makes a channel that holds `init`, with no receiver yet.
    pub fn new(init: T) -> Self {
        let shared = Shared {
            value: Value::new(init),
            state: AtomicU64::new(0),
            senders: AtomicUsize::new(1),
            receivers: AtomicUsize::new(0),
            on_change: Notify::new(),
            on_last_receiver: Notify::new(),
        };
        Self { shared: Arc::new(shared) }
    }

    /// Stores `value` and tells the receivers.
    ///
    /// With no receivers it gives `value` back, and stores nothing. The other `send_*` methods
    /// store it anyway, for those who subscribe later.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::watch;
    ///
    /// let (sender, receiver) = watch::channel(1);
    /// assert!(sender.send(2).is_ok());
    ///
    /// drop(receiver);
    /// assert!(sender.send(3).is_err());
    /// assert_eq!(*sender.borrow(), 2);
    /// ```
    pub fn send(&self, value: T) -> Result<(), SendError<T>> {
        if self.is_closed() {
            return Err(SendError(value));
        }
        let _old = self.shared.value.set(value, || self.next_version());
        self.shared.on_change.notify_waiters();
        Ok(())
    }

    /// Changes the value in place, and tells the receivers.
    ///
    /// No other sender can come between the read and the write, as it could between a `borrow` and
    /// a `send`. `modify` must not use the same channel.
    ///
    /// # Panics
    ///
    /// Panics if `modify` does. What it had changed stays, but no receiver is told.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::watch;
    ///
    /// let (sender, receiver) = watch::channel(vec!["Edo"]);
    /// sender.send_modify(|stops| stops.push("Kyoto"));
    /// assert_eq!(*receiver.borrow(), ["Edo", "Kyoto"]);
    /// ```
    pub fn send_modify<F>(&self, modify: F)
    where
        F: FnOnce(&mut T),
    {
        self.send_if_modified(|value| {
            modify(value);
            true
        });
    }

    /// As [`send_modify`](Self::send_modify), but tells the receivers only if `modify` returns
    /// true. Returns what `modify` returned.
    ///
    /// If `modify` changes the value and returns false, the change stays, but wakes nobody.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::watch;
    ///
    /// let (sender, receiver) = watch::channel("info");
    /// let set = |new| sender.send_if_modified(|level| std::mem::replace(level, new) != new);
    ///
    /// assert!(!set("info"));
    /// assert!(!receiver.has_changed().unwrap());
    /// assert!(set("debug"));
    /// assert!(receiver.has_changed().unwrap());
    /// ```
    pub fn send_if_modified<F>(&self, modify: F) -> bool
    where
        F: FnOnce(&mut T) -> bool,
    {
        let modified = self.shared.value.modify(|value| modify(value).then(|| self.next_version()));
        modified.map(|()| self.shared.on_change.notify_waiters()).is_some()
    }

    /// Stores `value`, tells the receivers, and returns the value that it replaces.
    ///
    /// Unlike [`send`](Self::send), it works while there are no receivers.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::watch;
    ///
    /// let sender = watch::Sender::new("starting");
    /// assert_eq!(sender.send_replace("ready"), "starting");
    /// assert_eq!(*sender.subscribe().borrow(), "ready");
    /// ```
    pub fn send_replace(&self, mut value: T) -> T {
        self.send_modify(|current| mem::swap(current, &mut value));
        value
    }

    /// Borrows the latest value.
    pub fn borrow(&self) -> Ref<'_, T> {
        let (value, has_changed) = self.shared.value.read(|| false);
        Ref { value, has_changed }
    }

    /// Whether there are no receivers.
    pub fn is_closed(&self) -> bool {
        self.receiver_count() == 0
    }

    /// Waits until there are no receivers.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe.
    ///
    /// # Examples
    ///
    /// If each task keeps a receiver, this waits until they have all ended. Do not keep one
    /// yourself.
    ///
    /// ```
    /// use tokaido::sync::watch;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let stop = watch::Sender::new(());
    /// for _ in 0..3 {
    ///     let mut stopped = stop.subscribe();
    ///     tokaido::spawn(async move { stopped.changed().await });
    /// }
    ///
    /// stop.send_replace(());
    /// stop.closed().await;
    /// assert_eq!(stop.receiver_count(), 0);
    /// # }
    /// ```
    pub async fn closed(&self) {
        budgeted(
            self.shared
                .on_last_receiver
                .until("the receivers of a `watch` channel to close", || {
                    self.is_closed().then_some(())
                }),
        )
        .await;
    }

    /// Makes a receiver, for which the present value counts as seen.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::watch;
    ///
    /// let sender = watch::Sender::new(1);
    /// sender.send_replace(2);
    ///
    /// let receiver = sender.subscribe();
    /// assert_eq!(*receiver.borrow(), 2);
    /// assert!(!receiver.has_changed().unwrap());
    /// ```
    pub fn subscribe(&self) -> Receiver<T> {
        Receiver::new(&self.shared, self.shared.version())
    }

    /// How many receivers there are.
    pub fn receiver_count(&self) -> usize {
        self.shared.receivers.load(Acquire)
    }

    /// How many senders there are.
    pub fn sender_count(&self) -> usize {
        self.shared.senders.load(Acquire)
    }

    /// Whether both belong to the same channel.
    pub fn same_channel(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    fn next_version(&self) {
        self.shared.state.fetch_add(ONE_VERSION, Release);
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        self.shared.senders.fetch_add(1, Relaxed);
        Self { shared: self.shared.clone() }
    }
}

impl<T: Default> Default for Sender<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Drop for Sender<T> {
    fn drop(&mut self) {
        if self.shared.senders.fetch_sub(1, AcqRel) == 1 {
            self.shared.state.fetch_or(CLOSED, Release);
            self.shared.on_change.notify_waiters();
        }
    }
}
