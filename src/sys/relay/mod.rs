//! Moving bytes from one socket to another, with none ever held in between. No call here waits.

// `net` has the sockets and `io-util` the copies, and either may be on alone.
#![allow(dead_code, unused_imports)]

#[cfg_attr(all(target_os = "linux", feature = "net", not(miri)), path = "linux.rs")]
#[cfg_attr(not(all(target_os = "linux", feature = "net", not(miri))), path = "other.rs")]
mod platform;

pub(crate) use self::platform::{Socket, can_relay, relay};

/// The most that one call of [`relay`] moves.
pub(crate) const LARGEST_PIECE: usize = 512 * 1024;

/// What one call of [`relay`] has done.
#[derive(Default)]
pub(crate) struct Relayed {
    /// How many bytes the sink was offered.
    pub(crate) offered: usize,
    /// How many of those it took. The source still has the others.
    pub(crate) sent: usize,
}
