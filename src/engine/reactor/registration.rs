//! One descriptor's tie to a reactor.
//!
//! A direction is watched from the first time that somebody has to wait for it.
//! Until then its calls are simply tried. So a socket that never blocks is never registered, and
//! one whose writes never block causes no events when its peer reads.

use std::future::poll_fn;
use std::io;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker, ready};

use super::Reactor;
use super::entry::{Entry, UNARMED};
use super::readiness::{Direction, Enlistment, Snapshot};
use crate::engine::{chooser, coop, listener, settings, shutdown_error};
use crate::sys::poll::{Interest, Raw, Ready, probe};

/// Tracks the readiness of a descriptor, which its owner keeps open until this is dropped.
pub(crate) struct Registration {
    reactor: Arc<Reactor>,
    entry: Arc<Entry>,
    /// The place in the reactor's table, taken on first need.
    key: OnceLock<usize>,
    /// Whether urgent data is watched for along with the ordinary kind.
    watches_urgent: bool,
}

// A panic in a caller's closure or waker finds no lock held, and leaves no state half-changed.
impl UnwindSafe for Registration {}
impl RefUnwindSafe for Registration {}

impl Registration {
    /// Watches nothing yet, and makes no system call.
    pub(crate) fn new(reactor: Arc<Reactor>, source: Raw) -> io::Result<Self> {
        if reactor.is_shut_down() {
            return Err(shutdown_error());
        }
        Ok(Self {
            reactor,
            entry: Arc::new(Entry::new(source)),
            key: OnceLock::new(),
            watches_urgent: false,
        })
    }

    /// Like [`new`](Self::new), for a descriptor on which [`drained`](Self::drained) may be called.
    pub(crate) fn for_stream(reactor: Arc<Reactor>, source: Raw) -> io::Result<Self> {
        let mut registration = Self::new(reactor, source)?;
        registration.watches_urgent = registration.reactor.poller.abilities.reports_read_closed;
        Ok(registration)
    }

    /// For a POSIX AIO request, which has no descriptor and counts as readable once it has ended.
    /// `register` is given the kqueue and the key that the kernel has to report it with.
    #[cfg(all(target_os = "freebsd", feature = "net"))]
    pub(crate) fn for_aio(
        reactor: Arc<Reactor>,
        register: impl FnOnce(std::os::fd::BorrowedFd<'_>, usize),
    ) -> io::Result<Self> {
        let this = Self::new(reactor, -1)?;
        let kqueue = this.reactor.poller.kqueue().ok_or_else(|| {
            io::Error::new(io::ErrorKind::Unsupported, "POSIX AIO needs the kqueue backend")
        })?;
        this.entry.readiness.mark_watched(Interest::READABLE);
        register(kqueue, this.key());
        Ok(this)
    }

    /// A registration of the same descriptor with another `reactor`, which watches what this does.
    pub(crate) fn repeat_on(&self, reactor: Arc<Reactor>) -> io::Result<Self> {
        let mut repeated = Self::new(reactor, self.entry.source)?;
        repeated.watches_urgent = self.watches_urgent;
        let watched = self.entry.readiness.load().watched();
        if watched != Interest::NONE {
            repeated.watch(watched)?;
        }
        Ok(repeated)
    }

    #[inline]
    pub(crate) fn reactor(&self) -> &Reactor {
        &self.reactor
    }

    /// Counts `ready` as reported. For a new registration only: it wakes nobody.
    pub(crate) fn assume_ready(&self, ready: Ready) {
        self.entry.readiness.assume(ready);
    }

    /// The error that the chooser has a read end with, in place of the call.
    #[inline]
    pub(crate) fn before_receive(&self) -> io::Result<()> {
        chooser::before_receive(Arc::as_ptr(&self.entry).addr(), || {
            let entry = Arc::clone(&self.entry);
            // The event of what has arrived meanwhile is spent.
            move || {
                let mut woken = Vec::new();
                entry.record(Ready::READABLE, &mut woken);
                woken.into_iter().for_each(Waker::wake);
            }
        })
    }

    /// Has the poller report `interest` from now on, starting with what holds already.
    #[cold]
    pub(crate) fn watch(&self, interest: Interest) -> io::Result<()> {
        let interest = match self.watches_urgent && interest.is_readable() {
            true => interest | Interest::URGENT,
            false => interest,
        };
        self.entry.watch(&self.reactor.poller, self.key(), interest)
    }

    fn key(&self) -> usize {
        *self.key.get_or_init(|| {
            self.reactor.listener.source_added();
            self.reactor.table.insert(&self.entry)
        })
    }

    /// Stops watching, and reports what dropping would ignore.
    pub(crate) fn deregister(&mut self) -> io::Result<()> {
        // A child of `fork` shares the poller with its parent, which may still be waiting.
        let Some(key) = self.key.take().filter(|_| !self.reactor.is_inherited()) else {
            return Ok(());
        };
        self.reactor.table.remove(key);
        self.reactor.listener.source_removed();
        let result = self.entry.unwatch(&self.reactor.poller);
        // The poller may be holding the entry, and must not be the one to drop a waker.
        self.entry.readiness.unpark(Direction::Read);
        self.entry.readiness.unpark(Direction::Write);
        result
    }

    /// Waits for `interest`. Any number of tasks can do so at once.
    ///
    /// As in tokio this spends no budget, so it is ready whenever the source is.
    pub(crate) async fn ready(&self, interest: Interest) -> io::Result<Snapshot> {
        self.start_watching(interest)?;
        let seen = self.wait(interest).await?;
        Ok(self.with_read_closed(seen, interest))
    }

    /// Like [`ready`](Self::ready), but wakes only the latest caller for each direction.
    pub(crate) fn poll_ready(
        &self,
        cx: &mut Context<'_>,
        direction: Direction,
    ) -> Poll<io::Result<Snapshot>> {
        coop::budgeted(cx, |cx| {
            self.start_watching(direction.interest())?;
            self.poll_attempt(cx, direction)
                .map_ok(|seen| self.with_read_closed(seen, direction.interest()))
        })
    }

    /// Calls `f` once, unless it is known that it would block.
    #[inline]
    pub(crate) fn try_io<R>(
        &self,
        interest: Interest,
        f: impl FnOnce() -> io::Result<R>,
    ) -> io::Result<R> {
        if interest == Interest::ERROR {
            self.start_watching(interest)?;
        }
        let seen =
            worth_trying(self.entry.readiness.load(), interest).ok_or(io::ErrorKind::WouldBlock)?;
        let result = f();
        if would_block(&result) {
            self.blocked(seen, interest)?;
        }
        result
    }

    /// Calls `f` whenever the source is ready for `interest`, until it does not block.
    pub(crate) async fn async_io<R>(
        &self,
        interest: Interest,
        mut f: impl FnMut() -> io::Result<R>,
    ) -> io::Result<R> {
        loop {
            self.check_running()?;
            let seen = match worth_trying(self.entry.readiness.load(), interest) {
                Some(seen) => seen,
                None => {
                    self.start_watching(interest)?;
                    self.wait(interest).await?
                }
            };
            poll_fn(|cx| coop::poll_budget(cx)).await;
            let result = f();
            if !would_block(&result) {
                coop::spend();
                return result;
            }
            self.blocked(seen, interest)?;
        }
    }

    /// [`async_io`](Self::async_io) for `poll_*` methods. Also returns the state before the call.
    #[inline]
    pub(crate) fn poll_io<R>(
        &self,
        cx: &mut Context<'_>,
        direction: Direction,
        mut f: impl FnMut() -> io::Result<R>,
    ) -> Poll<io::Result<(R, Snapshot)>> {
        loop {
            ready!(coop::poll_budget(cx));
            let seen = ready!(self.poll_attempt(cx, direction))?;
            let result = f();
            if !would_block(&result) {
                coop::spend();
                return Poll::Ready(result.map(|value| (value, seen)));
            }
            self.blocked(seen, direction.interest())?;
        }
    }

    /// Forgets the readiness in `seen`, unless an event has come since. A closed end stays closed.
    #[inline]
    pub(crate) fn clear(&self, seen: Snapshot) {
        let _ = self.forget(seen.only(Ready::ALL - Ready::CLOSED));
    }

    /// Notes that a stream socket gave `count` bytes, which is less than was asked for.
    #[inline]
    pub(crate) fn drained(&self, seen: Snapshot, count: usize) {
        // Elsewhere the end of the stream could be waiting behind that data, with its edge spent.
        if self.reactor.poller.abilities.reports_read_closed
            && !self.entry.may_have_more_than(count)
        {
            self.clear(seen);
        }
    }

    #[inline]
    fn poll_attempt(&self, cx: &Context<'_>, direction: Direction) -> Poll<io::Result<Snapshot>> {
        let readiness = &self.entry.readiness;
        let seen = worth_trying(readiness.load(), direction.interest())
            .or_else(|| worth_trying(readiness.park(direction, cx.waker()), direction.interest()));
        // No event will take the waker any more, and it may own this registration.
        if let Err(error) = self.check_running() {
            readiness.unpark(direction);
            return Poll::Ready(Err(error));
        }
        seen.map_or_else(pending, |seen| Poll::Ready(Ok(seen)))
    }

    /// Waits for an interest that is being watched.
    fn wait(&self, interest: Interest) -> impl Future<Output = io::Result<Snapshot>> {
        let mut enlistment = Enlistment::new(&self.entry.readiness);
        poll_fn(move |cx| {
            ready!(listener::await_point(cx));
            let seen = enlistment.poll(interest.mask(), cx.waker());
            self.check_running()?;
            seen.map_or_else(pending, |seen| Poll::Ready(Ok(seen)))
        })
    }

    #[inline]
    fn check_running(&self) -> io::Result<()> {
        if self.reactor.is_shut_down() { Err(shutdown_error()) } else { Ok(()) }
    }

    /// Watches `interest` if that is new, and then catches up on what an earlier start would have
    /// learnt by now.
    #[inline]
    pub(crate) fn start_watching(&self, interest: Interest) -> io::Result<()> {
        let state = self.entry.readiness.load();
        if !state.watched().contains(interest) {
            self.watch(interest)?;
            if !state.ready().intersects(interest.mask()) {
                self.learn(self.probe(interest));
            }
        }
        Ok(())
    }

    /// Adds the end of the stream to `seen`, where the poller would not tell.
    #[inline]
    fn with_read_closed(&self, seen: Snapshot, interest: Interest) -> Snapshot {
        if self.reactor.poller.abilities.reports_read_closed
            || seen.ready() & Interest::READABLE.mask() != Ready::READABLE
            || !probe(self.entry.source, Interest::READABLE).is_read_closed()
        {
            return seen;
        }
        self.learn(Ready::READ_CLOSED);
        self.entry.readiness.load().only(interest.mask())
    }

    /// Asks the kernel what holds now. Strict mode leaves that to the poller, as tokio does.
    fn probe(&self, interest: Interest) -> Ready {
        if settings::strict() { Ready::EMPTY } else { probe(self.entry.source, interest) }
    }

    /// Records readiness that did not come from the poller.
    fn learn(&self, ready: Ready) {
        if !ready.is_empty() {
            let mut woken = Vec::new();
            self.entry.record(ready, &mut woken);
            woken.into_iter().for_each(Waker::wake);
        }
    }

    /// Notes that a call for `interest` would have blocked, though `seen` said to try it.
    #[inline]
    fn blocked(&self, seen: Snapshot, interest: Interest) -> io::Result<()> {
        let mut stale = seen.ready();
        if stale.intersects(Ready::CLOSED) {
            // An end can open again: a FIFO gets a new writer, a datagram socket's error is read.
            stale = stale - (self.probe(interest) & Ready::CLOSED);
            // If it has not, the caller will try again at once, and must not do so for ever.
            coop::spend();
        }
        self.forget(seen.only(stale))?;
        if seen.watched().contains(interest) { Ok(()) } else { self.watch(interest) }
    }

    #[inline]
    fn forget(&self, seen: Snapshot) -> io::Result<()> {
        self.entry.readiness.clear(seen);
        if self.reactor.poller.abilities.has_edges {
            return Ok(());
        }
        let rearmed = self.entry.rearm(&self.reactor.poller, false);
        if rearmed.is_err() {
            self.learn(UNARMED);
        }
        rearmed
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _ = self.deregister();
    }
}

#[inline]
fn pending<T>() -> Poll<T> {
    chooser::waits_for(coop::Awaited::Event("a socket or a pipe"));
    Poll::Pending
}

/// The part of `state` that concerns `interest`, unless it is known that a call would block.
#[inline]
fn worth_trying(state: Snapshot, interest: Interest) -> Option<Snapshot> {
    let seen = state.only(interest.mask());
    let unknown = interest.remove(state.watched() | Interest::ERROR).is_some();
    (unknown || !seen.ready().is_empty()).then_some(seen)
}

#[inline]
fn would_block<R>(result: &io::Result<R>) -> bool {
    matches!(result, Err(error) if error.kind() == io::ErrorKind::WouldBlock)
}
