//! The part of a task that is the same for every future, and counted references to it.

use alloc::sync::Arc;
use core::cell::Cell;
use core::mem::{self, ManuallyDrop};
use core::num::NonZeroU64;
use core::ops::Deref;
use core::panic::Location;
use core::ptr::{self, NonNull};
use core::task::{Context, Poll, RawWakerVTable, Waker};

use super::origin::Origin;
use super::{Activity, Id, Priority, Registry};
use crate::engine::dump;
use crate::engine::instrument::{Kind, SpanId};
use crate::engine::observe::TaskView;
use crate::engine::seeded::Awaited;
use crate::sys::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use crate::sys::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};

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
            kind: Kind::TASK,
        }
    }
}

pub(crate) struct Header {
    id: Id,
    /// Alive while the task is in it, and no longer.
    registry: Cell<Option<NonNull<Registry>>>,
    /// The parts of the task's own waker, without a count: that would keep it alive for ever.
    waker: Cell<(*const (), &'static RawWakerVTable)>,
    origin: Origin,
    pub(super) span: SpanId,
    /// The task's place in its shard of the registry, guarded by that shard's lock.
    pub(super) registry_key: AtomicU32,
    priority: Priority,
    activity: AtomicU8,
    /// The wake that follows publishes it. loom cannot see that happen, so this is not its type.
    aborted: core::sync::atomic::AtomicBool,
    /// The join handle has taken the output.
    pub(super) joined: AtomicBool,
    /// When the task was last queued, if its pool measures that.
    #[cfg(all(tokio_unstable, feature = "schedule-latency"))]
    pub(crate) queued_at: crate::engine::observe::Counter,
    /// Set by a seeded pool, before the task is first queued.
    #[cfg(feature = "test-util")]
    pub(crate) actor: std::sync::OnceLock<Arc<crate::engine::seeded::Actor>>,
}

// SAFETY: `registry` and `waker` are written by `bind` only, before the task is shared. They stand for
// a `&Registry` and a `Waker`, which are `Send` and `Sync`, as is what the other fields hold.
unsafe impl Send for Header {}
// SAFETY: as for `Send`.
unsafe impl Sync for Header {}

impl Header {
    #[inline]
    pub(super) fn new(id: Id, span: SpanId, options: Options<'_>) -> Self {
        Self {
            id,
            span,
            registry: Cell::new(None),
            waker: Cell::new((ptr::null(), Waker::noop().vtable())),
            origin: Origin::new(options.location, options.name),
            registry_key: AtomicU32::new(Self::UNREGISTERED),
            priority: options.priority,
            activity: AtomicU8::new(Activity::Queued as u8),
            aborted: false.into(),
            joined: AtomicBool::new(false),
            #[cfg(all(tokio_unstable, feature = "schedule-latency"))]
            queued_at: Default::default(),
            #[cfg(feature = "test-util")]
            actor: Default::default(),
        }
    }

    const UNREGISTERED: u32 = u32::MAX;

    /// Tells a header that no other thread has seen its registry, and which waker is its own.
    #[inline]
    pub(super) fn bind(&self, registry: Option<&Registry>, waker: Waker) -> TaskRef {
        self.registry.set(registry.map(NonNull::from));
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
    pub(super) fn registry(&self) -> Option<NonNull<Registry>> {
        self.registry.get()
    }

    pub(crate) fn activity(&self) -> Activity {
        use Activity::{Finished, Queued, Running, Waiting};
        [Queued, Running, Waiting, Finished][usize::from(self.activity.load(Acquire))]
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

    pub(super) fn mark_aborted(&self) {
        self.aborted.store(true, SeqCst);
    }

    #[inline]
    pub(super) fn is_aborted(&self) -> bool {
        self.aborted.load(SeqCst)
    }

    /// Records that the future has been dropped.
    pub(super) fn finish(&self, _has_panicked: bool) {
        self.set_activity(Activity::Finished);
        #[cfg(feature = "test-util")]
        self.actor.get().inspect(|actor| actor.end());
        if let (Some(registry), true) =
            (self.registry(), self.registry_key.load(Relaxed) != Self::UNREGISTERED)
        {
            // SAFETY: the task is still registered, and the worker that runs it holds the
            // registry's scheduler beyond this call.
            let registry = unsafe { registry.as_ref() };
            #[cfg(tokio_unstable)]
            registry.tell_of_end(self, _has_panicked);
            registry.remove(self);
            dump::task_ended(self.id.0);
        }
    }

    /// Runs a poll of the task's future, as a step if the task is seeded.
    #[inline(always)]
    pub(super) fn step<T>(
        &self,
        cx: &mut Context<'_>,
        poll: impl FnOnce(&mut Context<'_>) -> Poll<T>,
    ) -> Poll<T> {
        #[cfg(feature = "test-util")]
        if let Some(actor) = self.actor.get() {
            return crate::engine::coop::run_step(actor, cx, poll);
        }
        poll(cx)
    }

    /// What a task that joins this one waits for.
    #[inline]
    pub(super) fn as_awaited(&self) -> Awaited {
        #[cfg(feature = "test-util")]
        if let Some(actor) = self.actor.get() {
            return Awaited::Task(actor.label());
        }
        Awaited::BlockingJob
    }

    /// The data of the waker that the task's future gets.
    #[inline]
    pub(super) fn waker_address(&self) -> *const () {
        if self.span.is_enabled() { ptr::from_ref(self).cast() } else { self.waker.get().0 }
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

    /// # Safety
    ///
    /// The caller hands over the count of a `TaskRef` to `header` that has been forgotten.
    pub(super) unsafe fn from_raw(header: NonNull<Header>) -> Self {
        Self(header)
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

impl TaskView for TaskRef {
    fn id(&self) -> NonZeroU64 {
        self.id.0
    }

    fn name(&self) -> Option<&str> {
        self.origin.name()
    }

    fn location(&self) -> &'static Location<'static> {
        self.origin.location()
    }

    fn activity(&self) -> Activity {
        Header::activity(self)
    }

    fn keep(&self) -> Arc<dyn TaskView> {
        Arc::new(self.clone())
    }
}
