//! What the engine tells to those who watch it: hooks, metrics, `tracing` and the watchdog.
//!
//! Each pool has an [`Observer`], which passes [`Event`]s to the listeners of its runtime and to
//! those of the whole process. While there are none, an event is not even put together. No decision
//! of the scheduler depends on whether there are any.

mod counter;
mod probe;

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::num::NonZeroU64;
use core::panic::Location;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::task::Waker;

pub(crate) use self::counter::Counter;
pub(crate) use self::probe::{Probe, Wait};
use crate::sys::once::Once;

/// What a task is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activity {
    Queued,
    Running,
    Waiting,
    Finished,
}

/// A task, as a listener sees it.
pub(crate) trait TaskView: Send + Sync {
    fn id(&self) -> NonZeroU64;
    fn name(&self) -> Option<&str>;
    fn location(&self) -> &'static Location<'static>;
    fn activity(&self) -> Activity;
    /// A view that can be kept beyond the event.
    fn keep(&self) -> Arc<dyn TaskView>;
}

/// Something that is happening on the calling thread.
#[derive(Clone, Copy)]
pub(crate) enum Event<'a> {
    /// A worker has run out of work. It does not park if a listener makes some.
    Parking,
    /// A worker is back from [`Event::Parking`].
    Unparked,
    Begin(Span<'a>),
    /// The innermost span of this thread is over, perhaps by a panic.
    End,
    /// A task of the pool is about to be queued for the first time.
    #[cfg(tokio_unstable)]
    Spawned(&'a dyn TaskView),
    /// The future of a task, or the closure of a blocking one, has been dropped. A listener must
    /// not panic at this.
    #[cfg(tokio_unstable)]
    Ended(&'a dyn TaskView),
    /// A worker is about to poll a task. This and `Polled` lie inside the poll's span.
    #[cfg(tokio_unstable)]
    Polling(&'a TaskPoll<'a>),
    /// That poll is over, and has taken so long if the pool measures that.
    #[cfg(tokio_unstable)]
    Polled(&'a TaskPoll<'a>, Option<core::time::Duration>),
}

/// One poll of a task.
#[cfg(tokio_unstable)]
pub(crate) struct TaskPoll<'a> {
    pub(crate) task: &'a dyn TaskView,
    pub(crate) worker: usize,
    /// How long the task was queued, if the pool measures that.
    pub(crate) latency: Option<core::time::Duration>,
}

/// Something that a thread is in the middle of.
#[derive(Clone, Copy)]
pub(crate) enum Span<'a> {
    /// A poll of a task, or else of the future of a `block_on` that runs tasks too.
    Poll(Option<&'a dyn TaskView>),
    /// A `block_on` or a `blocking_*` call in async code, and where it is.
    NestedWait(&'static Location<'static>),
    /// A `block_in_place`.
    Blocking,
}

/// Hears of events. It is called with no lock held, so it may run the user's code.
pub(crate) trait Listener: Send + Sync {
    fn on(&self, event: Event<'_>);

    /// A future begins to wait for the lock or the permits at the address `resource`. Only the
    /// listeners of the whole process are asked, since a lock belongs to no runtime.
    fn follow_wait(&self, _resource: usize, _waker: &Waker) -> Option<Box<dyn Wait>> {
        None
    }

    /// Lets [`Observer::find`] find this listener.
    #[cfg(tokio_unstable)]
    fn as_any(&self) -> Option<&dyn core::any::Any> {
        None
    }
}

/// The listeners of the whole process, as a list that only grows.
struct ProcessWide {
    listener: &'static dyn Listener,
    next: Once<ProcessWide>,
}

static PROCESS_WIDE: Once<ProcessWide> = Once::new();
static HAS_PROCESS_WIDE: AtomicBool = AtomicBool::new(false);

/// Has `listener` hear from every pool, from now on and for good. It may hear the end of a span
/// without its beginning.
pub(crate) fn listen_everywhere(listener: &'static dyn Listener) {
    let (mut place, mut link) = (&PROCESS_WIDE, ProcessWide { listener, next: Once::new() });
    while let Err(refused) = place.set(link) {
        (place, link) = (&place.get().expect("the place is taken").next, refused);
    }
    HAS_PROCESS_WIDE.store(true, Release);
}

/// Without std nobody listens, and the compiler leaves the events out.
#[inline]
fn has_process_wide() -> bool {
    cfg!(feature = "std") && HAS_PROCESS_WIDE.load(Acquire)
}

fn process_wide() -> impl Iterator<Item = &'static dyn Listener> {
    core::iter::successors(PROCESS_WIDE.get(), |link| link.next.get()).map(|link| link.listener)
}

/// The listeners of one pool.
#[derive(Clone, Default)]
pub(crate) struct Observer(Vec<Arc<dyn Listener>>);

impl Observer {
    pub(crate) fn add(&mut self, listener: Arc<dyn Listener>) {
        self.0.push(listener);
    }

    /// The listener of the type `L`, to read what it has gathered.
    #[cfg(tokio_unstable)]
    pub(crate) fn find<L: 'static>(&self) -> Option<&L> {
        self.0.iter().find_map(|listener| listener.as_any()?.downcast_ref())
    }

    /// Whether anybody listens.
    #[inline]
    pub(crate) fn is_on(&self) -> bool {
        cfg!(feature = "std") && (!self.0.is_empty() || has_process_wide())
    }

    #[inline]
    pub(crate) fn tell(&self, event: Event<'_>) {
        if self.is_on() {
            self.tell_all(event);
        }
    }

    /// Tells of the beginning of `span`, and of its end when the guard is dropped.
    #[inline]
    pub(crate) fn span(&self, span: Span<'_>) -> Option<SpanGuard<'_>> {
        self.is_on().then(|| {
            self.tell_all(Event::Begin(span));
            SpanGuard(self)
        })
    }

    #[cold]
    fn tell_all(&self, event: Event<'_>) {
        process_wide().for_each(|listener| listener.on(event));
        self.0.iter().for_each(|listener| listener.on(event));
    }
}

/// Ends a span when it is dropped.
#[must_use]
pub(crate) struct SpanGuard<'a>(&'a Observer);

impl Drop for SpanGuard<'_> {
    fn drop(&mut self) {
        self.0.tell_all(Event::End);
    }
}
