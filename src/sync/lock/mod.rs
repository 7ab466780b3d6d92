//! `Mutex` and `RwLock`: a value behind permits. A reader holds one permit, and a writer all.
//!
//! `access` has the pointers behind every guard, and `bounds` says which may cross threads. The
//! guards themselves are safe code.

#[allow(unsafe_code)]
mod access;
#[allow(unsafe_code)]
mod bounds;
#[allow(unsafe_code)]
mod mutex;
mod mutex_guards;
mod read_guards;
#[allow(unsafe_code)]
mod rwlock;
mod write_guards;

use core::error::Error;
use core::fmt;

pub use mutex::Mutex;
pub use mutex_guards::{MappedMutexGuard, MutexGuard, OwnedMappedMutexGuard, OwnedMutexGuard};
pub use read_guards::{OwnedRwLockReadGuard, RwLockReadGuard};
pub use rwlock::RwLock;
pub use write_guards::{
    OwnedRwLockMappedWriteGuard, OwnedRwLockWriteGuard, RwLockMappedWriteGuard, RwLockWriteGuard,
};

const NEVER_CLOSED: &str = "nothing closes a lock";

/// The lock could not be taken without waiting.
#[derive(Debug)]
pub struct TryLockError(());

impl fmt::Display for TryLockError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("operation would block")
    }
}

impl Error for TryLockError {}

/// Formats a lock, with its value if that can be had now.
fn debug_lock<G: fmt::Debug>(
    name: &str,
    guard: Result<G, TryLockError>,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    match guard {
        Ok(guard) => f.debug_struct(name).field("data", &guard).finish(),
        Err(_) => f.debug_struct(name).field("data", &format_args!("<locked>")).finish(),
    }
}
