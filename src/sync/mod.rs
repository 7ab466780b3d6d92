//! Channels, locks and signals for tasks.
//!
//! Waiting on one of these suspends the task and leaves its thread free. None of them needs a
//! runtime, other than [`mpsc::Sender::send_timeout`] for its timer, so they work on any executor.
//!
//! | To | Use |
//! |---|---|
//! | hand over one value | [`oneshot`] |
//! | queue values for one consumer | [`mpsc`] |
//! | give each value to every consumer | [`broadcast`] |
//! | publish the latest value | [`watch`] |
//! | guard data across an `.await` | [`Mutex`], [`RwLock`] |
//! | limit how much runs at once | [`Semaphore`] |
//! | wake a task, or gather several | [`Notify`], [`Barrier`] |
//! | set a value once | [`OnceCell`], [`SetOnce`] |
//!
//! # Which channel
//!
//! Use [`mpsc`] if each message has to be handled exactly once. Its bounded form slows the senders
//! down when the receiver falls behind, so prefer it to the unbounded one. Use [`broadcast`] if
//! every consumer should see every message, and a slow one may miss some. Use [`watch`] if only the
//! present state matters, as with a configuration or a shutdown flag. Use [`oneshot`] for a reply.
//!
//! No channel here spreads messages over several consumers. For that, share an `mpsc::Receiver` in
//! a [`Mutex`], or spawn a task for each message and limit them with a [`Semaphore`].
//!
//! # Which mutex
//!
//! Use `std::sync::Mutex` for plain data that is locked briefly and never across an `.await`. It is
//! cheaper, and works in `Drop` and other code that is not async. Use this module's [`Mutex`] if
//! the lock has to be held across an `.await`, as around a connection. Use [`RwLock`] if those long
//! holds are mostly reads.
//!
//! Often no lock is needed. Let one task own the value, and send it requests, as the example does.
//!
//! # From code that is not async
//!
//! Methods that never wait can be called from any thread: the `try_*` methods, and `send` of all
//! channels but the bounded `mpsc`. Most methods that do wait have a `blocking_*` form.
//!
//! On tokio, a `blocking_*` method panics in async code. Here it works on a multi-thread runtime,
//! as it would inside `block_in_place`, and still panics on a current-thread runtime and in a
//! `LocalSet`. `TOKAIDO_STRICT=1` brings tokio's behaviour back.
//!
//! # Examples
//!
//! ```
//! use tokaido::sync::{mpsc, oneshot};
//!
//! # #[tokaido::main(flavor = "current_thread")] async fn main() {
//! let (requests, mut inbox) = mpsc::channel::<(u32, oneshot::Sender<u32>)>(8);
//! tokaido::spawn(async move {
//!     while let Some((number, reply)) = inbox.recv().await {
//!         let _ = reply.send(number * number);
//!     }
//! });
//!
//! let (reply, answer) = oneshot::channel();
//! requests.send((7, reply)).await.unwrap();
//! assert_eq!(answer.await, Ok(49));
//! # }
//! ```
//!
//! # Without std
//!
//! Everything but the `blocking_*` methods is there. The inner locks are critical sections, so an
//! interrupt handler may call these, provided that it may also call the waiting tasks' wakers.
//! Those of a `portable::Pool` may allocate and free, on top of what the table says.
//!
//! | Call | Use of the allocator |
//! |---|---|
//! | `Notify::notify_*`, `Semaphore::{add_permits, try_acquire, close}`, `SetOnce::set` | none |
//! | `Mutex::try_lock`, `RwLock::{try_read, try_write}`, and dropping their guards | none |
//! | `oneshot::Sender::send` | frees the channel if the receiver is done with it |
//! | `mpsc::Sender::try_send`, `mpsc::UnboundedSender::send` | allocates when the queue grows |
//! | `broadcast::Sender::send` | none, but it drops the value that it overwrites |
//! | `watch::Sender::send` | allocates if the old value is borrowed, and drops it if not |
//!
//! `watch::Sender::{send_modify, send_if_modified, send_replace}` wait for borrows to end, and so
//! are not for interrupt handlers. Two kinds of your code run inside a critical section: the
//! closures of those methods, and the `Clone` of a broadcast message.

// How the parts fit: all waiting happens in a `wait_list`, except where a channel has a single
// waiter per side. `acquire` waits for a number of units from a supply, which is either `permits`
// (under the semaphore and the locks) or the capacity of an `mpsc` channel.

#[macro_use]
mod macros;

mod acquire;
mod barrier;
mod budgeted;
mod cell;
mod lock;
mod notify;
mod once_cell;
mod permits;
mod semaphore;
mod sender_count;
mod set_once;
mod wait_list;

pub mod broadcast;
pub mod mpsc;
pub mod oneshot;
pub mod watch;

/// The futures of this module that have names.
pub mod futures {
    pub use super::notify::{Notified, OwnedNotified};
}

pub use barrier::{Barrier, BarrierWaitResult};
pub use lock::{
    MappedMutexGuard, Mutex, MutexGuard, OwnedMappedMutexGuard, OwnedMutexGuard,
    OwnedRwLockMappedWriteGuard, OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock,
    RwLockMappedWriteGuard, RwLockReadGuard, RwLockWriteGuard, TryLockError,
};
pub use notify::Notify;
pub use once_cell::{OnceCell, SetError};
pub use semaphore::{
    AcquireError, OwnedSemaphorePermit, Semaphore, SemaphorePermit, TryAcquireError,
};
pub use set_once::{SetOnce, SetOnceError};

#[cfg(all(test, loom))]
mod models;
