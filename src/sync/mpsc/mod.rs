//! A queue with many senders and one receiver.
//!
//! In a bounded [`channel`], senders wait in line while it is full. An [`unbounded_channel`] never
//! makes them wait, and grows for as long as the receiver falls behind. Either takes memory as
//! messages pile up, and gives it back after a burst.
//!
//! Once all senders are gone, the receiver gets what is left and then `None`. Once the receiver is
//! gone, sends fail and unread messages are dropped. To lose none, call [`Receiver::close`] and
//! receive until `None`.
//!
//! ```
//! use tokaido::sync::mpsc;
//!
//! # #[tokaido::main(flavor = "current_thread")] async fn main() {
//! let (sender, mut receiver) = mpsc::channel(2);
//! tokaido::spawn(async move {
//!     for station in 1..=53 {
//!         sender.send(station).await.unwrap();
//!     }
//! });
//!
//! let mut count = 0;
//! while receiver.recv().await.is_some() {
//!     count += 1;
//! }
//! assert_eq!(count, 53);
//! # }
//! ```
//!
//! An end can go to another thread only if the messages can:
//!
//! ```compile_fail,E0277
//! let (_, receiver) = tokaido::sync::mpsc::channel::<std::rc::Rc<u8>>(1);
//! std::thread::spawn(move || drop(receiver));
//! ```

pub mod error;

mod chan;
mod handle;
mod inbox;
mod permit;
mod queue;
mod receiver;
mod sender;

pub use permit::{OwnedPermit, Permit, PermitIterator};
pub use receiver::{Receiver, UnboundedReceiver};
pub use sender::{Sender, UnboundedSender, WeakSender, WeakUnboundedSender};

use super::semaphore::checked;
use crate::options::instrument;

/// Makes a channel with room for `buffer` messages.
///
/// When it is full, senders wait. That passes the receiver's pace back to them, and limits the
/// memory in use. The room is not allocated in advance.
///
/// # Panics
///
/// Panics if `buffer` is 0, or above [`Semaphore::MAX_PERMITS`](super::Semaphore::MAX_PERMITS).
///
/// # Examples
///
/// The receiver sees the end only when every sender is gone. A common mistake is to clone the
/// sender for each task and to keep the original, so that the loop never ends.
///
/// ```
/// use tokaido::sync::mpsc;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (sender, mut results) = mpsc::channel(8);
/// for number in 1..=3 {
///     let sender = sender.clone();
///     tokaido::spawn(async move { sender.send(number).await });
/// }
/// drop(sender);
///
/// let mut sum = 0;
/// while let Some(number) = results.recv().await {
///     sum += number;
/// }
/// assert_eq!(sum, 6);
/// # }
/// ```
#[track_caller]
pub fn channel<T>(buffer: usize) -> (Sender<T>, Receiver<T>) {
    assert!(buffer > 0, "mpsc bounded channel requires buffer > 0");
    let (handle, inbox) = handle::open(checked(buffer), instrument::channel(buffer));
    (Sender(handle), Receiver(inbox))
}

/// Makes a channel whose only limit is memory.
///
/// Sending never waits, so it works in callbacks and in `Drop`. Use it only if something else
/// limits the number of messages. Otherwise a slow receiver lets the queue grow until memory runs
/// out.
///
/// # Examples
///
/// ```
/// use tokaido::sync::mpsc;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (sender, mut events) = mpsc::unbounded_channel();
/// std::thread::spawn(move || sender.send("clicked"));
///
/// assert_eq!(events.recv().await, Some("clicked"));
/// assert_eq!(events.recv().await, None);
/// # }
/// ```
pub fn unbounded_channel<T>() -> (UnboundedSender<T>, UnboundedReceiver<T>) {
    let (handle, inbox) = handle::open(chan::UNBOUNDED, instrument::Resource::NONE);
    (UnboundedSender(handle), UnboundedReceiver(inbox))
}
