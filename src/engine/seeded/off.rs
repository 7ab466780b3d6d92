//! The twin of the seeded engine, without `test-util`. It takes no liberty, and compiles to nothing.

mod awaited;

use core::task::Context;

pub(crate) use self::awaited::Awaited;
use crate::sys::io::{IoSlice, ReadBuf};

/// A seed that is ignored would look like a search that found nothing.
#[cfg(feature = "std")]
pub(crate) fn refuse_seed() {
    static IS_SET: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
    let is_set = || std::env::var_os("TOKAIDO_SEED").is_some_and(|seed| !seed.is_empty());
    assert!(
        !IS_SET.get_or_init(is_set),
        "TOKAIDO_SEED is set, but this program was built without the feature `test-util` of \
         tokio, which seeded runs need. Turn the feature on, or unset the variable."
    );
}

#[inline(always)]
pub(crate) fn is_on() -> bool {
    false
}

#[inline(always)]
pub(crate) fn may_stop() -> bool {
    false
}

#[inline(always)]
pub(crate) fn stops(_cx: &Context<'_>) -> bool {
    false
}

#[inline(always)]
pub(crate) fn stops_before_lock(_cx: &Context<'_>, _lock: usize) -> bool {
    false
}

#[inline(always)]
pub(crate) fn has_stopped(_cx: &Context<'_>) -> bool {
    false
}

#[inline(always)]
pub(crate) fn waits_for(_awaited: Awaited) {}

#[inline(always)]
pub(crate) fn note_yield() {}

pub(crate) struct Holding;

impl Holding {
    #[inline(always)]
    pub(crate) fn new(_lock: usize, _contents: fn() -> &'static str, _is_owned: bool) -> Self {
        Self
    }

    #[inline(always)]
    pub(crate) fn take(&mut self) -> Self {
        Self
    }
}

#[inline(always)]
pub(crate) fn try_read(buf: &mut [u8]) -> &mut [u8] {
    buf
}

#[inline(always)]
pub(crate) fn try_write(bytes: &[u8], _whole: usize) -> &[u8] {
    bytes
}

#[inline(always)]
pub(crate) fn read<T>(
    cx: &mut Context<'_>,
    buf: &mut ReadBuf<'_>,
    read: impl FnOnce(&mut Context<'_>, &mut ReadBuf<'_>) -> T,
) -> T {
    read(cx, buf)
}

#[inline(always)]
pub(crate) fn write<'a>(_cx: &Context<'_>, bytes: &'a [u8], _whole: usize) -> &'a [u8] {
    bytes
}

#[inline(always)]
pub(crate) fn write_vectored<T>(
    cx: &mut Context<'_>,
    slices: &[IoSlice<'_>],
    _whole: usize,
    write: impl FnOnce(&mut Context<'_>, &[IoSlice<'_>]) -> T,
) -> T {
    write(cx, slices)
}
