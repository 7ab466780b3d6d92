//! eyre needs std. anyhow has the same items under other names, and does not.

#![no_std]

pub use anyhow::{Error as Report, Result, anyhow as eyre, bail};
