//! A channel that holds only the latest value.
//!
//! Each receiver remembers which version it has seen, and can wait for a newer one. The value that
//! a channel starts with counts as seen. Versions that come in quick succession may be skipped.
//!
//! ```
//! use tokaido::sync::watch;
//!
//! # #[tokaido::main(flavor = "current_thread")] async fn main() {
//! let (sender, mut receiver) = watch::channel("starting");
//! tokaido::spawn(async move { sender.send("ready") });
//!
//! receiver.changed().await.unwrap();
//! assert_eq!(*receiver.borrow_and_update(), "ready");
//! # }
//! ```
//!
//! Receivers borrow the value side by side, so it has to be `Sync` for them to cross threads:
//!
//! ```compile_fail,E0277
//! let (_, receiver) = tokaido::sync::watch::channel(std::cell::Cell::new(0));
//! std::thread::spawn(move || drop(receiver));
//! ```

pub mod error;

mod receiver;
mod sender;
#[cfg_attr(not(feature = "std"), path = "value_portable.rs")]
mod value;
// So that its tests run.
#[cfg(all(feature = "std", test, not(loom)))]
mod value_portable;

use core::fmt;
use core::ops::Deref;

pub use self::receiver::Receiver;
pub use self::sender::Sender;
use self::value::{Borrow, Value};
use super::Notify;
use crate::sys::sync::atomic::Ordering::Acquire;
use crate::sys::sync::atomic::{AtomicU64, AtomicUsize};

/// Makes a channel that holds `init`.
///
/// # Examples
///
/// One flag tells any number of tasks to shut down, including those that start to listen late:
///
/// ```
/// use tokaido::sync::watch;
/// use tokaido::task::JoinSet;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (stop, stopped) = watch::channel(false);
/// let mut workers = JoinSet::new();
/// for _ in 0..3 {
///     let mut stopped = stopped.clone();
///     workers.spawn(async move { stopped.wait_for(|&stop| stop).await.is_ok() });
/// }
///
/// stop.send(true).unwrap();
/// assert_eq!(workers.join_all().await, [true; 3]);
/// # }
/// ```
pub fn channel<T>(init: T) -> (Sender<T>, Receiver<T>) {
    let sender = Sender::new(init);
    let receiver = sender.subscribe();
    (sender, receiver)
}

/// The bit of the state that says that the last sender has gone. The rest is the version.
const CLOSED: u64 = 1;
const ONE_VERSION: u64 = 2;

struct Shared<T> {
    value: Value<T>,
    /// The version changes only together with the value, so that a borrow knows its own.
    state: AtomicU64,
    senders: AtomicUsize,
    receivers: AtomicUsize,
    on_change: Notify,
    on_last_receiver: Notify,
}

impl<T> Shared<T> {
    /// The version, and whether the channel is closed.
    fn state(&self) -> (u64, bool) {
        let state = self.state.load(Acquire);
        (state & !CLOSED, state & CLOSED != 0)
    }

    fn version(&self) -> u64 {
        self.state().0
    }
}

impl<T: fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (version, is_closed) = self.state();
        let mut shared = f.debug_struct("Shared");
        match self.value.try_read() {
            Some(value) => shared.field("value", &*value),
            None => shared.field("value", &format_args!("<locked>")),
        };
        shared.field("version", &(version / ONE_VERSION)).field("is_closed", &is_closed).finish()
    }
}

/// A borrow of the value of a watch channel.
///
/// Senders block their threads until it ends, so keep it short, and never across an `.await`.
///
/// Sending while the same thread holds a borrow deadlocks. Copy or clone what you need, and let the
/// borrow end with that statement.
///
/// # Examples
///
/// ```
/// use tokaido::sync::watch;
///
/// let (sender, receiver) = watch::channel(1);
/// let current = *receiver.borrow();
/// sender.send(current + 1).unwrap();
/// assert!(receiver.borrow().has_changed());
/// ```
pub struct Ref<'a, T> {
    value: Borrow<'a, T>,
    has_changed: bool,
}

impl<T> Ref<'_, T> {
    /// Whether the receiver had not seen this value before it was borrowed.
    pub fn has_changed(&self) -> bool {
        self.has_changed
    }
}

impl<T> Deref for Ref<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Ref<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ref")
            .field("inner", &**self)
            .field("has_changed", &self.has_changed)
            .finish()
    }
}
