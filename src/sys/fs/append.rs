//! Reading into memory that nothing has touched, so that a short read costs only its own pages.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read};
use std::slice;

/// A reader that may be given uninitialised memory.
///
/// # Safety
///
/// Its `read` never looks at the buffer, and has written as many bytes as it says.
pub(crate) unsafe trait Source: Read {}

// SAFETY: std hands the buffer to the system, and returns the system's count.
unsafe impl Source for &File {}

/// Reads once, so that `bytes` grows to a length of `total` at most. Says how many were added.
pub(crate) fn read_more(
    source: &mut impl Source,
    bytes: &mut Vec<u8>,
    total: usize,
) -> io::Result<usize> {
    let wanted = total - bytes.len();
    bytes.reserve_exact(wanted);
    let room = bytes.spare_capacity_mut().as_mut_ptr().cast::<u8>();
    // SAFETY: the vector has room for `wanted` bytes there, which a `Source` only writes to.
    let count = source.read(unsafe { slice::from_raw_parts_mut(room, wanted) })?;
    // SAFETY: a `Source` has written so many bytes, within the room.
    unsafe { bytes.set_len(bytes.len() + count) };
    Ok(count)
}
