//! The receiving end of a watch channel.

use alloc::sync::Arc;
use core::mem;

use super::error::RecvError;
use super::{ONE_VERSION, Ref, Shared};
use crate::sync::budgeted::budgeted;
use crate::sys::sync::atomic::Ordering::{AcqRel, Relaxed};

/// Reads the value of a watch [`channel`](super::channel), and waits for it to change.
///
/// A clone starts out having seen what the original has.
#[derive(Debug)]
pub struct Receiver<T> {
    shared: Arc<Shared<T>>,
    seen: u64,
}

impl<T> Receiver<T> {
    pub(super) fn new(shared: &Arc<Shared<T>>, seen: u64) -> Self {
        shared.receivers.fetch_add(1, Relaxed);
        Self { shared: shared.clone(), seen }
    }

    /// Borrows the latest value, and does not mark it as seen.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::watch;
    ///
    /// let (sender, receiver) = watch::channel("red");
    /// sender.send("amber").unwrap();
    /// sender.send("green").unwrap();
    ///
    /// assert_eq!(*receiver.borrow(), "green");
    /// assert!(receiver.has_changed().unwrap());
    /// ```
    pub fn borrow(&self) -> Ref<'_, T> {
        self.shared.borrow(&mut { self.seen })
    }

    /// Borrows the latest value, and marks it as seen.
    ///
    /// Use this after [`changed`](Self::changed): with [`borrow`](Self::borrow), a value that is
    /// sent between the two calls is read twice.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::watch;
    ///
    /// let (sender, mut receiver) = watch::channel("red");
    /// sender.send("green").unwrap();
    ///
    /// assert_eq!(*receiver.borrow_and_update(), "green");
    /// assert!(!receiver.has_changed().unwrap());
    /// ```
    pub fn borrow_and_update(&mut self) -> Ref<'_, T> {
        self.shared.borrow(&mut self.seen)
    }

    /// Whether there is a value that has not been seen. Fails once all senders are gone, even if
    /// there is such a value.
    pub fn has_changed(&self) -> Result<bool, RecvError> {
        match self.shared.state() {
            (_, true) => Err(RecvError(())),
            (version, false) => Ok(version != self.seen),
        }
    }

    /// Whether all senders are gone.
    pub fn is_closed(&self) -> bool {
        self.shared.state().1
    }

    /// Makes the latest value count as not seen.
    ///
    /// Call it before a loop on [`changed`](Self::changed), so that the loop handles the first
    /// value too.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::watch;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let (_sender, mut receiver) = watch::channel("initial");
    /// receiver.mark_changed();
    ///
    /// receiver.changed().await.unwrap();
    /// assert_eq!(*receiver.borrow_and_update(), "initial");
    /// # }
    /// ```
    pub fn mark_changed(&mut self) {
        self.seen = self.seen.wrapping_sub(ONE_VERSION);
    }

    /// Makes the latest value count as seen.
    pub fn mark_unchanged(&mut self) {
        self.seen = self.shared.version();
    }

    /// Waits for a value that has not been seen, and marks it as seen. Fails if there is none and
    /// all senders are gone.
    ///
    /// Each send counts as a change, even of an equal value. The value that the channel was made
    /// with does not.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe: a call that does not finish has marked nothing as seen.
    ///
    /// # Examples
    ///
    /// This handles the present value, and then each later one that it finds:
    ///
    /// ```
    /// use tokaido::sync::watch;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let (sender, mut level) = watch::channel("info");
    /// tokaido::spawn(async move { sender.send("debug") });
    ///
    /// let mut applied = Vec::new();
    /// loop {
    ///     applied.push(*level.borrow_and_update());
    ///     if level.changed().await.is_err() {
    ///         break;
    ///     }
    /// }
    /// assert_eq!(applied, ["info", "debug"]);
    /// # }
    /// ```
    pub async fn changed(&mut self) -> Result<(), RecvError> {
        self.seen = budgeted(self.shared.newer_than(self.seen)).await?;
        Ok(())
    }

    /// Waits until `f` accepts the value, and borrows that. Fails if all senders go first.
    ///
    /// `f` gets the present value, seen or not, and then each newer one that this task finds. Each
    /// is marked as seen. `f` runs with the value borrowed.
    ///
    /// Values can be skipped, so wait for a condition that stays true: `count >= 3`, not
    /// `count == 3`.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe: a call that does not finish has marked as seen only values that
    /// `f` refused.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::watch;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let (sender, mut connected) = watch::channel(0);
    /// tokaido::spawn(async move {
    ///     for _ in 0..5 {
    ///         sender.send_modify(|count| *count += 1);
    ///     }
    /// });
    ///
    /// let count = *connected.wait_for(|&count| count >= 3).await.unwrap();
    /// assert!(count >= 3);
    /// # }
    /// ```
    pub async fn wait_for(
        &mut self,
        mut f: impl FnMut(&T) -> bool,
    ) -> Result<Ref<'_, T>, RecvError> {
        let Self { shared, seen } = self;
        let shared = &**shared;
        budgeted(async move {
            loop {
                if let Some(value) = Some(shared.borrow(seen)).filter(|value| f(value)) {
                    return Ok(value);
                }
                shared.newer_than(*seen).await?;
            }
        })
        .await
    }

    /// Whether both belong to the same channel.
    pub fn same_channel(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }
}

impl<T> Shared<T> {
    /// Borrows the value, and sets `seen` to its version.
    fn borrow(&self, seen: &mut u64) -> Ref<'_, T> {
        let (value, version) = self.value.read(|| self.version());
        Ref { value, has_changed: mem::replace(seen, version) != version }
    }

    fn newer_than(&self, seen: u64) -> impl Future<Output = Result<u64, RecvError>> {
        self.on_change.until("a change of a `watch` channel", move || match self.state() {
            (version, _) if version != seen => Some(Ok(version)),
            (_, closed) => closed.then_some(Err(RecvError(()))),
        })
    }
}

impl<T> Clone for Receiver<T> {
    fn clone(&self) -> Self {
        Self::new(&self.shared, self.seen)
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        if self.shared.receivers.fetch_sub(1, AcqRel) == 1 {
            self.shared.on_last_receiver.notify_waiters();
        }
    }
}
