//! Moving bytes between sockets and pipes inside the kernel. No call here waits.

// Each of the features that have streams or copy them uses a part of this.
#![allow(dead_code, unused_imports)]

#[cfg_attr(all(target_os = "linux", feature = "__reactor"), path = "linux/mod.rs")]
#[cfg_attr(not(all(target_os = "linux", feature = "__reactor")), path = "other.rs")]
mod platform;

use alloc::vec::Vec;

pub(crate) use self::platform::{End, Splicer};

/// Below this many bytes, the calls that set up a splice cost more than the copy that it saves.
pub(crate) const LEAST_WORTH: usize = 24 * 1024;

/// What came of an attempt to move bytes inside the kernel.
///
/// None of these says that the source has ended or is drained: `splice` also stops at TCP's urgent
/// mark. Only an ordinary read can tell.
pub(crate) enum Spliced {
    /// This many bytes have arrived, and there may be more to move.
    Moved(usize),
    /// This many bytes have arrived. The others have been read, and still have to be written.
    Stalled(usize, Vec<u8>),
    /// Nothing was moved, since nothing was waiting.
    Empty,
    /// Nothing was moved, and it is not worth asking before this many more bytes have been read.
    NotNow(usize),
    /// Nothing was moved, and nothing ever will be between these two.
    Refused,
}
