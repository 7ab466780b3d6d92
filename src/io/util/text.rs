//! Appending bytes to a `String` that has to stay valid, however the read ends.
//!
//! The bytes gather in a vector, and reach the string only once they have been checked.

use alloc::string::String;
use alloc::vec::Vec;
use core::{mem, str};

use crate::sys::io;

/// A vector to gather bytes for `text` in. An empty string lends its allocation.
pub(super) fn scratch(text: &mut String) -> Vec<u8> {
    if text.is_empty() { mem::take(text).into_bytes() } else { Vec::new() }
}

/// Appends `bytes` to `text` if they are UTF-8, and returns their length.
pub(super) fn append(text: &mut String, bytes: Vec<u8>) -> io::Result<usize> {
    let length = bytes.len();
    match String::from_utf8(bytes) {
        Ok(new) if text.is_empty() => *text = new,
        Ok(new) => text.push_str(&new),
        Err(invalid) => {
            // The error's offset counts from the start of the string.
            let whole = [text.as_bytes(), invalid.as_bytes()].concat();
            let cause = str::from_utf8(&whole).err().unwrap_or(invalid.utf8_error());
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
    }
    Ok(length)
}
