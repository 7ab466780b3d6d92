//! Whether a thread is awake, waits or has been notified, in one word.
//!
//! A notification enters the kernel only if it finds the thread waiting. The thread may have several
//! places to wait in, and says which in the same word, so that the notifier need not guess.

use std::marker::PhantomData;

use super::sync::atomic::AtomicU8;
use super::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

const AWAKE: u8 = 0;
const NOTIFIED: u8 = 1;
/// The other values are this plus the index of a site.
const WAITING: u8 = 2;

/// The places in which a thread may wait.
pub(crate) trait Site: Copy + PartialEq + 'static {
    const ALL: &'static [Self];
}

impl Site for () {
    const ALL: &'static [Self] = &[()];
}

/// One thread at a time waits, and any thread notifies. A notification is kept until the next wait.
///
/// Every change is a swap. So the end of a wait sees what was written before any notification that
/// it uses up, and a notifier that is told a site sees what the waiter wrote before it went there.
pub(crate) struct WaitWord<S>(AtomicU8, PhantomData<fn(S)>);

impl<S> Default for WaitWord<S> {
    fn default() -> Self {
        Self(AtomicU8::new(AWAKE), PhantomData)
    }
}

impl<S: Site> WaitWord<S> {
    /// Says that the caller waits at `site`, and returns whether it may block there. It may not if
    /// it has been notified since its last wait.
    #[inline]
    pub(crate) fn begin(&self, site: S) -> bool {
        let index = S::ALL.iter().position(|&it| it == site).expect("each site is listed");
        self.0.compare_exchange(AWAKE, WAITING + index as u8, AcqRel, Acquire).is_ok()
    }

    /// Says that the caller is awake, and returns whether it has been notified.
    #[inline]
    pub(crate) fn end(&self) -> bool {
        self.0.swap(AWAKE, AcqRel) == NOTIFIED
    }

    /// Returns the site at which the caller has to wake the waiter, if that falls to it.
    #[inline]
    pub(crate) fn notify(&self) -> Option<S> {
        Self::site_of(self.0.swap(NOTIFIED, AcqRel))
    }

    #[inline]
    pub(crate) fn is_notified(&self) -> bool {
        self.0.load(Acquire) == NOTIFIED
    }

    /// Where the thread seems to wait.
    #[inline]
    pub(crate) fn site(&self) -> Option<S> {
        Self::site_of(self.0.load(Relaxed))
    }

    #[inline]
    fn site_of(word: u8) -> Option<S> {
        S::ALL.get(usize::from(word.checked_sub(WAITING)?)).copied()
    }
}
