//! Waking tasks, with no data attached.
//!
//! One word holds a stored permit, a flag for waiters, and the round: how often `notify_waiters`
//! has been called. A future belongs to the round in which it was made, and is complete once that
//! round is over, even while it is still in the list.

use alloc::sync::Arc;
use core::cell::Cell;
use core::fmt;
use core::future::poll_fn;
use core::pin::{Pin, pin};
use core::task::{Context, Poll, Waker};

use pin_project_lite::pin_project;

use super::wait_list::{Holder, Locked, WaitList, Waiter};
use crate::engine::chooser;
use crate::engine::coop::Awaited;
use crate::sys::sync::atomic::AtomicUsize;
use crate::sys::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use crate::sys::sync::const_fn;

const PERMIT: usize = 1;
/// Set whenever the list has waiters, and changed only under its lock.
const WAITING: usize = 2;
const ONE_ROUND: usize = 4;

fn round_of(word: usize) -> usize {
    word / ONE_ROUND
}

/// The end of the line from which a single notification picks its waiter.
#[derive(Clone, Copy)]
enum End {
    First,
    Last,
}

#[derive(Clone, Copy, Default)]
struct Request {
    round: usize,
    /// Set if a single notification chose this waiter, which must use it or pass it on.
    chosen: Option<End>,
}

/// Lets one task tell another that something has happened.
///
/// [`notify_one`](Self::notify_one) wakes one waiting task. If none waits, it leaves a permit that
/// completes the next wait at once. There is at most one such permit.
///
/// Notifications are therefore not counted: two calls with no waiter wake only one later wait. Keep
/// the real state elsewhere, and check it in a loop. To count, use a
/// [`Semaphore`](super::Semaphore). For a flag that stays set, use [`SetOnce`](super::SetOnce) or
/// [`watch`](super::watch).
///
/// ```
/// use std::sync::Arc;
/// use tokaido::sync::Notify;
///
/// # #[tokaido::main(flavor = "current_thread")] async fn main() {
/// let notify = Arc::new(Notify::new());
/// let listener = tokaido::spawn(notify.clone().notified_owned());
///
/// notify.notify_one();
/// listener.await.unwrap();
/// # }
/// ```
pub struct Notify {
    word: AtomicUsize,
    list: WaitList<(), Request>,
}

impl Notify {
    /// Makes one with no stored permit.
    pub fn new() -> Self {
        Self::const_new()
    }

    const_fn! {
        /// As [`new`](Self::new), for a `static`.
        pub const fn const_new() -> Self {
            Self { word: AtomicUsize::new(0), list: WaitList::new(()) }
        }
    }

    /// Waits for a notification.
    ///
    /// The future sees each [`notify_waiters`](Self::notify_waiters) from this call on. It joins
    /// the queue for [`notify_one`](Self::notify_one) when it is first polled or
    /// [enabled](Notified::enable).
    ///
    /// # Cancel safety
    ///
    /// A cancelled wait loses its place in the queue. If it had been chosen, another is woken
    /// instead.
    ///
    /// # Examples
    ///
    /// To wait for a condition, make the future first, then check, and then await. A notification
    /// that comes between the check and the `.await` is then not missed.
    ///
    /// ```
    /// use std::sync::atomic::{AtomicBool, Ordering};
    /// use tokaido::sync::Notify;
    ///
    /// # #[tokaido::main(worker_threads = 2)]
    /// # async fn main() {
    /// static READY: AtomicBool = AtomicBool::new(false);
    /// static CHANGED: Notify = Notify::const_new();
    ///
    /// tokaido::spawn(async {
    ///     READY.store(true, Ordering::Release);
    ///     CHANGED.notify_waiters();
    /// });
    ///
    /// loop {
    ///     let changed = CHANGED.notified();
    ///     if READY.load(Ordering::Acquire) {
    ///         break;
    ///     }
    ///     changed.await;
    /// }
    /// # }
    /// ```
    #[inline]
    pub fn notified(&self) -> Notified<'_> {
        chooser::before_wait();
        Notified { wait: Wait::new(self) }
    }

    /// As [`notified`](Self::notified), with a future that keeps the `Notify` alive.
    pub fn notified_owned(self: Arc<Self>) -> OwnedNotified {
        chooser::before_wait();
        OwnedNotified { wait: Wait::new(self) }
    }

    /// Wakes the task that has waited longest, or else stores the permit.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::Notify;
    /// use tokaido::time::{Duration, timeout};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let notify = Notify::new();
    /// notify.notify_one();
    /// notify.notify_one(); // There is a permit already, so this adds nothing.
    ///
    /// notify.notified().await;
    /// assert!(timeout(Duration::from_secs(1), notify.notified()).await.is_err());
    /// # }
    /// ```
    pub fn notify_one(&self) {
        self.notify(End::First);
    }

    /// Wakes the task that came last, or else stores the permit.
    pub fn notify_last(&self) {
        self.notify(End::Last);
    }

    /// Completes every future that [`notified`](Self::notified) has returned so far.
    ///
    /// It stores no permit. A task that has been spawned, but has not called `notified` yet, misses
    /// it.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::Notify;
    /// use tokaido::time::{Duration, timeout};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let notify = Notify::new();
    /// let (first, second) = (notify.notified(), notify.notified());
    /// notify.notify_waiters();
    /// tokaido::join!(first, second);
    ///
    /// let too_late = notify.notified();
    /// assert!(timeout(Duration::from_secs(1), too_late).await.is_err());
    /// # }
    /// ```
    pub fn notify_waiters(&self) {
        let is_heard = Cell::new(false);
        if self.word.fetch_add(ONE_ROUND, AcqRel) & WAITING != 0 {
            self.list.serve(|locked| {
                // The flag outlasts a waiter that has been dropped.
                is_heard.set(is_heard.get() || locked.has_waiters());
                self.wake_past_rounds(locked);
            });
        }
        if !is_heard.get() {
            chooser::note_unheard(core::ptr::from_ref(self).addr());
        }
    }

    /// Waits until `check` finds something. Whoever changes its answer calls `notify_waiters`.
    /// The chooser is told of it as a wait for `what`.
    pub(super) async fn until<T>(
        &self,
        what: &'static str,
        mut check: impl FnMut() -> Option<T>,
    ) -> T {
        loop {
            let mut wait = pin!(Wait::new(self));
            if let Some(found) = check() {
                return found;
            }
            poll_fn(|cx| wait.as_mut().poll(cx, what)).await;
        }
    }

    fn notify(&self, end: End) {
        // This writes even if the permit is there, so that its taker sees what we did before.
        let store = |word| (word & WAITING == 0).then_some(word | PERMIT);
        if self.word.fetch_update(AcqRel, Acquire, store).is_ok() {
            return;
        }
        let choose = |locked: &mut Locked<'_, (), Request>| {
            let round = self.round();
            let accept = |request: &mut Request| {
                request.chosen = (request.round == round).then_some(end);
                request.chosen.is_some()
            };
            let woke = match end {
                End::First => locked.wake_first(accept),
                End::Last => locked.wake_last(accept),
            };
            if !woke {
                self.word.fetch_or(PERMIT, AcqRel);
            }
        };
        self.list.update(choose, |locked| self.wake_past_rounds(locked));
    }

    fn wake_past_rounds(&self, locked: &mut Locked<'_, (), Request>) {
        let round = self.round();
        locked.wake_while(|(), request| request.round != round);
        if !locked.has_waiters() {
            self.word.fetch_and(!WAITING, Relaxed);
        }
    }

    #[inline]
    fn round(&self) -> usize {
        round_of(self.word.load(Acquire))
    }

    /// Whether `round` is over, or else whether it took the permit. If neither, it sets `flag`.
    fn try_complete(&self, round: usize, flag: usize) -> bool {
        let step = |word| match word {
            _ if round_of(word) != round => None,
            _ if word & PERMIT != 0 => Some(word & !PERMIT),
            _ if word & flag != flag => Some(word | flag),
            _ => None,
        };
        let (Ok(word) | Err(word)) = self.word.fetch_update(AcqRel, Acquire, step);
        round_of(word) != round || word & PERMIT != 0
    }
}

impl Default for Notify {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Notify {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let permit = self.word.load(Relaxed) & PERMIT != 0;
        f.debug_struct("Notify").field("permit", &permit).finish_non_exhaustive()
    }
}

/// `&Notify` or `Arc<Notify>`.
trait Handle: Holder<Request> + core::ops::Deref<Target = Notify> {}

macro_rules! handle {
    ($handle:ty) => {
        impl Handle for $handle {}

        #[allow(unsafe_code)]
        // SAFETY: the pointer keeps its target, and the list is a field of that.
        unsafe impl Holder<Request> for $handle {
            type State = ();

            fn list(&self) -> &WaitList<(), Request> {
                &self.list
            }
        }
    };
}

handle!(&Notify);
handle!(Arc<Notify>);

pin_project! {
    struct Wait<H: Handle> {
        round: usize,
        done: bool,
        #[pin]
        waiter: Waiter<H, Request>,
    }

    impl<H: Handle> PinnedDrop for Wait<H> {
        fn drop(this: Pin<&mut Self>) {
            let mut waiter = this.project().waiter;
            if let Some(Request { chosen: Some(end), .. }) = waiter.as_mut().leave() {
                waiter.holder().notify(end);
            }
        }
    }
}

impl<H: Handle> Wait<H> {
    #[inline]
    fn new(notify: H) -> Self {
        Self { round: notify.round(), done: false, waiter: Waiter::new(notify) }
    }

    /// Whether the wait is over. If not, it is in the list, with `waker` if there is one.
    fn advance(self: Pin<&mut Self>, waker: Option<&Waker>) -> bool {
        let this = self.project();
        let (round, mut waiter) = (*this.round, this.waiter);
        *this.done = if *this.done {
            true
        } else if waiter.is_idle() {
            waiter.holder().try_complete(round, 0)
                || !waiter.join(waker, |notify, _, _| {
                    let request = Request { round, chosen: None };
                    (!notify.try_complete(round, WAITING)).then_some(request)
                })
        } else if waiter.is_woken() || waiter.holder().round() != round {
            waiter.as_mut().leave();
            true
        } else {
            waker.is_some_and(|waker| waiter.poll(waker).is_ready())
        };
        *this.done
    }

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &Context<'_>, what: &'static str) -> Poll<()> {
        core::task::ready!(crate::engine::listener::await_point(cx));
        // A wait that has to join the list does so at once, or it could miss a notification.
        let has_permit = || self.waiter.holder().word.load(Relaxed) & PERMIT != 0;
        if chooser::may_stop() && (!self.waiter.is_idle() || has_permit()) && chooser::stops(cx) {
            return Poll::Pending;
        }
        if self.advance(Some(cx.waker())) {
            return Poll::Ready(());
        }
        chooser::waits_for(Awaited::Event(what));
        Poll::Pending
    }
}

pin_project! {
    /// The future of [`Notify::notified`]. Once complete, it stays ready.
    ///
    /// # Examples
    ///
    /// Two futures that are [enabled](Self::enable) get a notification each, though neither has
    /// been polled:
    ///
    /// ```
    /// use std::pin::pin;
    /// use tokaido::sync::Notify;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let notify = Notify::new();
    /// let (mut first, mut second) = (pin!(notify.notified()), pin!(notify.notified()));
    /// assert!(!first.as_mut().enable() && !second.as_mut().enable());
    ///
    /// notify.notify_one();
    /// notify.notify_one();
    /// tokaido::join!(first, second);
    /// # }
    /// ```
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct Notified<'a> {
        #[pin]
        wait: Wait<&'a Notify>,
    }
}

pin_project! {
    /// The future of [`Notify::notified_owned`]. Once complete, it stays ready.
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct OwnedNotified {
        #[pin]
        wait: Wait<Arc<Notify>>,
    }
}

macro_rules! notified_methods {
    ($future:ty, $name:literal) => {
        impl $future {
            /// Joins the queue for [`Notify::notify_one`] now, without being polled, and returns
            /// whether the wait is already over.
            ///
            /// With several consumers, call this before you look for work, so that notifications
            /// between the look and the `.await` do not merge into one permit.
            pub fn enable(self: Pin<&mut Self>) -> bool {
                self.project().wait.advance(None)
            }
        }

        impl Future for $future {
            type Output = ();

            fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
                let mut wait = self.project().wait;
                let poll = wait.as_mut().poll(cx, "a `Notify`");
                if poll.is_pending() {
                    chooser::note_listener(
                        core::ptr::from_ref::<Notify>(wait.waiter.holder()).addr(),
                    );
                }
                poll
            }
        }

        impl fmt::Debug for $future {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct($name).field("done", &self.wait.done).finish_non_exhaustive()
            }
        }
    };
}

notified_methods!(Notified<'_>, "Notified");
notified_methods!(OwnedNotified, "OwnedNotified");
