//! The `tracing` spans and events that console-subscriber reads. `docs/console.md` lists them.
//!
//! Their names, targets and fields are tokio's, since subscribers and filters go by those. Without
//! `--cfg tokio_unstable` and the feature `tracing`, `off.rs` takes this module's place: it has the
//! same items, whose types are empty and whose functions do nothing.
//!
//! A subscriber is the user's code, so nothing here is called under a lock.

#[macro_use]
mod resource;

mod sync;
#[cfg(feature = "__engine")]
mod task;
mod timer;
#[cfg(feature = "__engine")]
mod waker;

pub(crate) use self::resource::Resource;
pub(crate) use self::sync::{Barrier, Permits, Receiver, Sender, channel, oneshot};
#[cfg(feature = "__engine")]
pub(crate) use self::task::{Boxed, block_on, task};
pub(crate) use self::timer::Timer;
