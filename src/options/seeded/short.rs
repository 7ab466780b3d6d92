//! Short reads and writes. The buffer is cut before the call, so the rest stays where it was.

use std::io::IoSlice;
use std::task::Context;

use super::departure::Kind;
use super::step::{self, Step};
use crate::sys::io::ReadBuf;

impl Step<'_> {
    /// A length below `len`, if this call is to be short.
    #[inline(never)]
    fn cut(&self, what: Kind, len: usize) -> Option<usize> {
        if len < 2 {
            return None;
        }
        Some((self.departs(what, self.draw_cut(len))? as usize).clamp(1, len - 1))
    }

    fn draw_cut(&self, len: usize) -> Option<u32> {
        if !self.one_in(self.actor.plan.shorts) {
            return None;
        }
        // A buffer is mostly far larger than its message, so half of all cuts are within 16 bytes.
        let longest = u32::try_from(len - 1).unwrap_or(u32::MAX >> 1);
        Some(self.draw(|dice| {
            let magnitudes = if dice.one_in(2) { 4 } else { longest.ilog2().min(30) + 1 };
            let bound = longest.min(1 << dice.below(magnitudes + 1));
            1 + dice.below(bound)
        }))
    }

    fn note_read(&self, bytes: usize) {
        if let Some(run) = self.run().filter(|run| run.plan.traces) {
            run.with_account(|account| account.note_read(bytes, || self.site()));
        }
    }

    fn note_short(&self, what: Kind, len: usize) {
        self.outcome.borrow_mut().short = Some((what, len as u32));
    }
}

#[inline]
fn cut(cx: &Context<'_>, what: Kind, len: impl FnOnce() -> usize) -> Option<usize> {
    step::with(|step| step.shakes(cx.waker()).then(|| step.cut(what, len()))?)?
}

/// The part of `buf` that a `try_read` may fill.
#[inline]
pub(crate) fn try_read(buf: &mut [u8]) -> &mut [u8] {
    let len = cut_attempt(Kind::Read, buf.len());
    &mut buf[..len]
}

/// The part of `bytes` that a `try_write` may send. See [`write()`] for `whole`.
#[inline]
pub(crate) fn try_write(bytes: &[u8], whole: usize) -> &[u8] {
    if bytes.len() > whole { &bytes[..cut_attempt(Kind::Write, bytes.len())] } else { bytes }
}

#[inline]
fn cut_attempt(what: Kind, len: usize) -> usize {
    let cut = |step: &Step<'_>| {
        let len = step.takes_liberties().then(|| step.cut(what, len))??;
        step.note_short(what, len);
        Some(len)
    };
    step::with(cut).flatten().unwrap_or(len)
}

/// Calls `read` with `buf`, or with a part of it.
#[inline]
pub(crate) fn read<T>(
    cx: &mut Context<'_>,
    buf: &mut ReadBuf<'_>,
    read: impl FnOnce(&mut Context<'_>, &mut ReadBuf<'_>) -> T,
) -> T {
    let Some(len) = cut(cx, Kind::Read, || buf.remaining()) else {
        let before = buf.filled().len();
        let result = read(cx, buf);
        step::with(|step| step.note_read(buf.filled().len() - before));
        return result;
    };
    let mut part = ReadBuf::new(buf.initialize_unfilled_to(len));
    let result = read(cx, &mut part);
    let count = part.filled().len();
    buf.advance(count);
    if count == len {
        step::with(|step| step.note_short(Kind::Read, len));
    }
    result
}

/// The part of `bytes` that is to be written. A write of up to `whole` bytes is never cut.
#[inline]
pub(crate) fn write<'a>(cx: &Context<'_>, bytes: &'a [u8], whole: usize) -> &'a [u8] {
    cut_write(cx, || bytes.len(), whole).map_or(bytes, |len| &bytes[..len])
}

/// Calls `write` with `slices`, or with their first bytes. See [`write()`] for `whole`.
#[inline]
pub(crate) fn write_vectored<T>(
    cx: &mut Context<'_>,
    slices: &[IoSlice<'_>],
    whole: usize,
    write: impl FnOnce(&mut Context<'_>, &[IoSlice<'_>]) -> T,
) -> T {
    let total = || slices.iter().fold(0_usize, |sum, slice| sum.saturating_add(slice.len()));
    let Some(mut left) = cut_write(cx, total, whole) else { return write(cx, slices) };
    let mut part = Vec::new();
    for slice in slices {
        let len = slice.len().min(left);
        part.extend((len > 0).then(|| IoSlice::new(&slice[..len])));
        left -= len;
    }
    write(cx, &part)
}

#[inline]
fn cut_write(cx: &Context<'_>, len: impl FnOnce() -> usize, whole: usize) -> Option<usize> {
    let len = cut(cx, Kind::Write, || Some(len()).filter(|&len| len > whole).unwrap_or(0))?;
    step::with(|step| step.note_short(Kind::Write, len));
    Some(len)
}
