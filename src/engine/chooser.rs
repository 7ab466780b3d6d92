//! The seam for whatever a seed decides: which task runs next, whether an await point yields, how
//! much a call moves or whether it fails, and which timers fire.
//!
//! This file has the usual answers, which compile to nothing. With the feature `test-util`,
//! `options::seeded` takes its place. A type here that has no values exists only under a seed.

use core::task::Context;

use super::coop::Awaited;
use crate::sys::io::{self, IoSlice, ReadBuf};

/// Whether a seed decides for the task that this thread is polling.
#[inline(always)]
pub(crate) fn is_on() -> bool {
    false
}

/// Whether an await point may have to return `Pending`, though it is ready.
#[inline(always)]
pub(crate) fn may_stop() -> bool {
    false
}

/// Whether this await point has to return `Pending`. If so, `cx` has been woken.
#[inline(always)]
pub(crate) fn stops(_cx: &Context<'_>) -> bool {
    false
}

/// As [`stops`], before the lock at the address `_lock`, which is free.
#[inline(always)]
pub(crate) fn stops_before_lock(_cx: &Context<'_>, _lock: usize) -> bool {
    false
}

/// Whether a future that has just returned `Pending` may have been made to. If so, its caller has to
/// return `Pending` too, before it looks at another future.
#[inline(always)]
pub(crate) fn has_stopped(_cx: &Context<'_>) -> bool {
    false
}

/// Notes, for the report of a failure, that `_awaited` has returned `Pending`.
#[inline(always)]
pub(crate) fn waits_for(_awaited: Awaited) {}

/// Notes that the task asks to let others run.
#[inline(always)]
pub(crate) fn note_yield() {}

/// Notes that a `notify_waiters` on the `Notify` at `_address` has woken nobody.
#[inline(always)]
pub(crate) fn note_unheard(_address: usize) {}

/// Notes that the task waits for the `Notify` at `_address`.
#[inline(always)]
pub(crate) fn note_listener(_address: usize) {}

/// The branch at which a `select!` begins, of `_count`. Chance has `drawn` one.
#[inline(always)]
pub(crate) fn first_branch(drawn: u32, _count: u32) -> u32 {
    drawn
}

/// Runs `poll`, which polls the future of a `timeout`.
#[inline(always)]
pub(crate) fn under_timeout<T>(poll: impl FnOnce() -> T) -> T {
    poll()
}

/// Notes that a `timeout` has given up its future.
#[inline(always)]
pub(crate) fn note_timeout() {}

/// Part of a call that loses bytes if it is dropped half way, which notes that.
#[derive(Debug, Default)]
pub(crate) struct Progress {}

impl Progress {
    /// `_call` has been polled, and has moved so many `_bytes` in all.
    #[inline(always)]
    pub(crate) fn note(&mut self, _call: &'static str, _bytes: usize, _is_pending: bool) {}
}

/// The task is about to begin a wait. Its thread may be held up here, so that others get ahead.
#[inline(always)]
pub(crate) fn before_wait() {}

/// How many workers a test gets that has asked for no flavour of runtime, in place of none.
#[inline(always)]
pub(crate) fn workers_for_test() -> Option<core::num::NonZeroUsize> {
    None
}

/// Part of a lock's guard, which notes that the running task holds the lock.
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

/// The part of `buf` that a `try_read` may fill.
#[inline(always)]
pub(crate) fn try_read(buf: &mut [u8]) -> &mut [u8] {
    buf
}

/// The part of `bytes` that a `try_write` may send. See [`write()`] for `_whole`.
#[inline(always)]
pub(crate) fn try_write(bytes: &[u8], _whole: usize) -> &[u8] {
    bytes
}

/// Calls `read` with `buf`, or with a part of it.
#[inline(always)]
pub(crate) fn read<T>(
    cx: &mut Context<'_>,
    buf: &mut ReadBuf<'_>,
    read: impl FnOnce(&mut Context<'_>, &mut ReadBuf<'_>) -> T,
) -> T {
    read(cx, buf)
}

/// The part of `bytes` that is to be written. A write of up to `_whole` bytes is never cut.
#[inline(always)]
pub(crate) fn write<'a>(_cx: &Context<'_>, bytes: &'a [u8], _whole: usize) -> &'a [u8] {
    bytes
}

/// Calls `write` with `slices`, or with their first bytes. See [`write()`] for `_whole`.
#[inline(always)]
pub(crate) fn write_vectored<T>(
    cx: &mut Context<'_>,
    slices: &[IoSlice<'_>],
    _whole: usize,
    write: impl FnOnce(&mut Context<'_>, &[IoSlice<'_>]) -> T,
) -> T {
    write(cx, slices)
}

/// Gives `write` back, or keeps it and calls `_make` later. `_handle` names the file's handle.
#[inline(always)]
pub(crate) fn put_off_write<W>(_handle: usize, write: W, _make: fn(W)) -> Option<W> {
    Some(write)
}

/// Somebody waits for the write of `_handle`, which may have been put off.
#[inline(always)]
pub(crate) fn hurry_write(_handle: usize) {}

/// The error with which an `accept` has to fail. The connection stays in the queue.
#[inline(always)]
pub(crate) fn before_accept() -> io::Result<()> {
    Ok(())
}

/// The error with which a read or write of a connection has to fail, after a call of `_reset`.
#[inline(always)]
pub(crate) fn before_transfer(_reset: impl FnOnce()) -> io::Result<()> {
    Ok(())
}

/// `WouldBlock`, if a read of `_socket` has to find nothing for now. What `_reminder` returns is
/// called once that is over.
#[inline(always)]
pub(crate) fn before_receive<R>(_socket: usize, _reminder: impl FnOnce() -> R) -> io::Result<()> {
    Ok(())
}

/// The error with which a call on a file or a path has to fail, other than a `File`'s write.
#[inline(always)]
pub(crate) fn before_file_call() -> io::Result<()> {
    Ok(())
}

/// The error that a `File`'s write has to end with, once it has been accepted.
#[inline(always)]
pub(crate) fn before_file_write() -> io::Result<()> {
    Ok(())
}

/// Whether a sync says nothing of a write that has failed, as tokio's does.
#[inline(always)]
pub(crate) fn sync_hides_failure() -> bool {
    false
}

#[cfg(feature = "__engine")]
pub(crate) use self::scheduling::{Order, Role, Run, Timeline};

#[cfg(feature = "__engine")]
mod scheduling {
    use core::pin::Pin;
    use core::task::{Context, Poll, Waker};

    use crate::engine::coop::Awaited;
    use crate::engine::pool::{MainFuture, Pool, Worker};
    use crate::engine::task::{Header, Task};
    use crate::engine::timer::Tick;

    /// Holds all the ready tasks of a pool, in place of its queues, and picks the next.
    pub(crate) enum Order {}

    impl Order {
        /// For a new pool, which `_is_nested` if it runs inside a task of another.
        pub(crate) fn new(_is_nested: bool) -> Option<Self> {
            #[cfg(feature = "std")]
            refuse_seed();
            None
        }

        /// Gives a new task its [`Role`].
        pub(crate) fn admit(&self, _task: &Header) {}

        pub(crate) fn len(&self) -> usize {
            match *self {}
        }

        pub(crate) fn push(&self, _task: Task) {
            match *self {}
        }

        pub(crate) fn pop(&self) -> Option<Task> {
            match *self {}
        }

        /// Orders the wakes of events that have come together.
        pub(crate) fn shuffle(&self, _woken: &mut [Waker]) {}

        /// Whether a batch ends before its next task. `_has_yielded` says that the last one did.
        pub(crate) fn ends_batch(&self, _has_yielded: bool) -> bool {
            match *self {}
        }

        /// Takes the place of the loop of [`Worker::block_on`].
        pub(crate) fn block_on(&self, _worker: &Worker<'_>, _main: &mut MainFuture<'_>) {
            match *self {}
        }
    }

    /// A seed that is ignored would look like a search that found nothing.
    #[cfg(feature = "std")]
    fn refuse_seed() {
        static IS_SET: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
        let is_set = || std::env::var_os("TOKAIDO_SEED").is_some_and(|seed| !seed.is_empty());
        assert!(
            !IS_SET.get_or_init(is_set),
            "TOKAIDO_SEED is set, but this program was built without the feature `test-util` of \
             tokio, which seeded runs need. Turn the feature on, or unset the variable."
        );
    }

    /// What the chooser keeps in each task.
    #[derive(Default)]
    pub(crate) struct Role {}

    impl Role {
        /// Runs one poll of the task's future.
        #[inline(always)]
        pub(crate) fn poll<T>(
            &self,
            cx: &mut Context<'_>,
            poll: impl FnOnce(&mut Context<'_>) -> Poll<T>,
        ) -> Poll<T> {
            poll(cx)
        }

        /// The task's future has been dropped.
        #[inline(always)]
        pub(crate) fn end(&self) {}

        /// What a task that joins this one waits for.
        #[inline(always)]
        pub(crate) fn as_awaited(&self) -> Awaited {
            Awaited::BlockingJob
        }
    }

    /// What the chooser keeps in each runtime.
    pub(crate) struct Run {}

    impl Run {
        pub(crate) fn new(_pool: &Pool) -> Self {
            Self {}
        }

        /// What the choices of `select!` follow from.
        pub(crate) fn select_seed(&self) -> Option<u32> {
            None
        }

        /// Runs `f`, in which this thread works for the runtime.
        #[inline(always)]
        pub(crate) fn scope<R>(&self, f: impl FnOnce() -> R) -> R {
            f()
        }

        /// Wraps the future of a `block_on`.
        #[inline(always)]
        pub(crate) fn main<'a, F>(&self, future: Pin<&'a mut F>) -> Pin<&'a mut F> {
            future
        }

        /// The runtime is about to shut down.
        pub(crate) fn end(&self) {}

        /// A current-thread runtime has just handed `_job` to a thread, and may wait for it here.
        #[inline(always)]
        pub(crate) fn await_job(&self, _job: &Header, _is_done: impl Fn() -> bool) {}
    }

    /// Says when the timers of a registry fire, in place of their deadlines alone.
    pub(crate) enum Timeline {}

    impl Timeline {
        pub(crate) fn new() -> Option<Self> {
            None
        }

        /// A timer has been armed, for a wait of `_length`.
        pub(crate) fn enter(&self, _deadline: Tick, _length: Tick) {}

        /// When the next timers fire.
        pub(crate) fn wake_at(&self) -> Option<Tick> {
            match *self {}
        }

        /// The time up to which timers fire `_now`. They then fire in the order of arming.
        pub(crate) fn reach(&self, _now: Tick, _is_busy: bool, _has_woken: bool) -> Tick {
            match *self {}
        }
    }
}
