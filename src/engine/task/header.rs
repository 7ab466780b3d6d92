//! The part of a task that is the same for every future, and counted references to it.

use core::cell::Cell;
use core::mem::{self, ManuallyDrop};
use core::ops::Deref;
use core::panic::Location;
use core::ptr::{self, NonNull};
use core::task::{RawWakerVTable, Waker};

use super::origin::Origin;
use super::{Id, Priority};
use crate::engine::pool::Pool;
use crate::engine::{chooser, listener};
use crate::sys::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use crate::sys::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};

/// What a task is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activity {
    Queued,
    Running,
    Waiting,
    Finished,
}

/// How a task was spawned.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Task,
    Local,
    /// With the name and the size of its closure's type.
    Blocking {
        function: &'static str,
        size: usize,
    },
}

/// What the spawner says about a task.
#[derive(Clone, Copy)]
pub(crate) struct Options<'a> {
    pub(crate) name: Option<&'a str>,
    pub(crate) priority: Priority,
    pub(crate) location: &'static Location<'static>,
    pub(crate) kind: Kind,
}

impl Options<'_> {
    /// An ordinary task, spawned where the caller was called.
    #[inline]
    #[track_caller]
    pub(crate) fn here() -> Self {
        Self {
            name: None,
            priority: Priority::Normal,
            location: Location::caller(),
            kind: Kind::Task,
        }
    }
}

pub(crate) struct Header {
    id: Id,
    /// Alive until the task has finished, and no longer.
    pool: Cell<Option<NonNull<Pool>>>,
    /// The parts of the task's own waker, without a count: that would keep it alive for ever.
    waker: Cell<(*const (), &'static RawWakerVTable)>,
    origin: Origin,
    /// The task's place in its shard of the registry, guarded by that shard's lock.
    pub(in crate::engine) registry_key: AtomicU32,
    priority: Priority,
    activity: AtomicU8,
    /// The wake that follows publishes it. loom cannot see that happen, so this is not its type.
    aborted: core::sync::atomic::AtomicBool,
    /// The join handle has taken the output.
    pub(super) joined: AtomicBool,
    pub(crate) notes: listener::Notes,
    pub(crate) role: chooser::Role,
}

// SAFETY: `pool` and `waker` are written by `bind` only, before the task is shared. They stand for
// a `&Pool` and a `Waker`, which are `Send` and `Sync`, as is what the other fields hold.
unsafe impl Send for Header {}
// SAFETY: as for `Send`.
unsafe impl Sync for Header {}

impl Header {
    #[inline]
    pub(super) fn new(id: Id, options: Options<'_>) -> Self {
        Self {
            id,
            pool: Cell::new(None),
            waker: Cell::new((ptr::null(), Waker::noop().vtable())),
            origin: Origin::new(options.location, options.name),
            registry_key: AtomicU32::new(Self::UNREGISTERED),
            priority: options.priority,
            activity: AtomicU8::new(Activity::Queued as u8),
            aborted: false.into(),
            joined: AtomicBool::new(false),
            notes: listener::Notes::default(),
            role: chooser::Role::default(),
        }
    }

    const UNREGISTERED: u32 = u32::MAX;

    /// Tells a header that no other thread has seen its pool, and which waker is its own.
    #[inline]
    pub(super) fn bind(&self, pool: Option<&Pool>, waker: Waker) -> TaskRef {
        self.pool.set(pool.map(NonNull::from));
        self.waker.set((waker.data(), waker.vtable()));
        mem::forget(waker);
        TaskRef(NonNull::from(self))
    }

    #[inline]
    pub(crate) fn id(&self) -> Id {
        self.id
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.origin.name()
    }

    pub(crate) fn location(&self) -> &'static Location<'static> {
        self.origin.location()
    }

    #[inline]
    pub(crate) fn priority(&self) -> Priority {
        self.priority
    }

    #[inline]
    pub(super) fn pool(&self) -> Option<NonNull<Pool>> {
        self.pool.get()
    }

    /// False for a blocking task, and for one that a closed pool has refused.
    #[inline]
    pub(crate) fn is_registered(&self) -> bool {
        self.registry_key.load(Relaxed) != Self::UNREGISTERED
    }

    /// A number that is the same for tasks with the same type of future that were spawned in the
    /// same place. For others it mostly differs.
    pub(in crate::engine) fn family(&self) -> usize {
        ptr::from_ref(self.waker.get().1).addr()
            ^ ptr::from_ref(self.location()).addr().rotate_left(16)
    }

    pub(crate) fn activity(&self) -> Activity {
        use Activity::{Finished, Queued, Running, Waiting};
        [Queued, Running, Waiting, Finished, Finished][usize::from(self.activity.load(Acquire))]
    }

    /// The last value of `activity`.
    const COMPLETE: u8 = Activity::Finished as u8 + 1;

    /// Whether the task has finished, and none of the user's code is left to run before its output
    /// is stored.
    #[inline]
    pub(crate) fn is_complete(&self) -> bool {
        self.activity.load(Acquire) == Self::COMPLETE
    }

    #[inline]
    pub(in crate::engine) fn mark_complete(&self) {
        self.activity.store(Self::COMPLETE, Release);
    }

    #[inline]
    pub(super) fn set_activity(&self, activity: Activity) {
        self.activity.store(activity as u8, Release);
    }

    /// Has the task drop its future in place of its next poll.
    pub(crate) fn abort(&self) {
        self.mark_aborted();
        self.wake();
    }

    #[inline]
    pub(crate) fn wake(&self) {
        self.waker().wake_by_ref();
    }

    pub(in crate::engine) fn mark_aborted(&self) {
        self.aborted.store(true, SeqCst);
    }

    #[inline]
    pub(super) fn is_aborted(&self) -> bool {
        self.aborted.load(SeqCst)
    }

    /// Records that the future has been dropped.
    pub(super) fn finish(&self, has_panicked: bool) {
        self.set_activity(Activity::Finished);
        self.role.end();
        if let Some(pool) = self.pool() {
            // SAFETY: whoever runs the task keeps its pool alive beyond this call: see `Task::bind`.
            unsafe { pool.as_ref() }.task_ended(self, has_panicked);
        } else {
            self.mark_complete();
        }
    }

    /// The address of the waker that the task's future gets.
    #[inline]
    pub(super) fn waker_address(&self) -> usize {
        self.waker.get().0.addr()
    }

    #[inline]
    fn waker(&self) -> ManuallyDrop<Waker> {
        let (data, vtable) = self.waker.get();
        // SAFETY: these are the parts of a waker of the allocation that `self` lies in, and it is
        // not dropped.
        ManuallyDrop::new(unsafe { Waker::new(data, vtable) })
    }
}

/// Keeps a task's allocation alive. It owns one count of the task's waker.
pub(crate) struct TaskRef(NonNull<Header>);

// SAFETY: it stands for a `&Header` and a `Waker`, which are `Send` and `Sync`.
unsafe impl Send for TaskRef {}
// SAFETY: as for `Send`.
unsafe impl Sync for TaskRef {}

impl TaskRef {
    pub(crate) fn new(header: &Header) -> Self {
        assert!(!header.waker.get().0.is_null(), "the task has not been bound");
        mem::forget(Waker::clone(&header.waker()));
        Self(NonNull::from(header))
    }
}

impl Deref for TaskRef {
    type Target = Header;

    #[inline]
    fn deref(&self) -> &Header {
        // SAFETY: our count keeps the allocation alive.
        unsafe { self.0.as_ref() }
    }
}

impl Clone for TaskRef {
    fn clone(&self) -> Self {
        Self::new(self)
    }
}

impl Drop for TaskRef {
    #[inline]
    fn drop(&mut self) {
        drop(ManuallyDrop::into_inner(self.waker()));
    }
}
