//! What stands in for `std` and for its prelude in a crate that is built without them.

#![allow(unused_imports)]

pub use alloc::borrow::ToOwned;
pub use alloc::boxed::Box;
pub use alloc::string::{String, ToString};
pub use alloc::vec::Vec;

pub mod std {
    pub use ::alloc::{collections, string, sync};
    pub use core::*;

    pub mod io {
        pub use tokio::io::blocking::Write;
        pub use tokio::io::{Cursor, Result, SeekFrom};
    }
}
