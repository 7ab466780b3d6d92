//! The span of a task, and the events of its wakers.

use std::cell::Cell;
use std::num::NonZeroU64;
use std::panic::Location;
use std::pin::Pin;

use tracing::instrument::{Instrument, Instrumented};
use tracing::{Span, trace, trace_span};

use crate::engine::context::Scoped;
use crate::engine::coop;

thread_local! {
    /// The size of the future or closure that has been boxed on its way to becoming a task.
    static BOXED: Cell<Option<usize>> = const { Cell::new(None) };
    /// The task that this thread polls, and whether it has yielded with its waker.
    static POLLED: Cell<(SpanId, bool)> = const { Cell::new((SpanId::NONE, false)) };
}

/// How a task was spawned.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Task,
    Local,
    Blocking { function: &'static str, size: usize },
}

impl Kind {
    pub(crate) const TASK: Self = Self::Task;
    pub(crate) const LOCAL: Self = Self::Local;

    pub(crate) fn blocking<F>() -> Self {
        Self::Blocking { function: std::any::type_name::<F>(), size: size_of::<F>() }
    }
}

/// While this lives, the next task of this thread is one that has been boxed for its size.
pub(crate) struct Boxed(());

impl Boxed {
    pub(crate) fn from_size(size: usize) -> Self {
        BOXED.set(Some(size));
        Self(())
    }
}

impl Drop for Boxed {
    fn drop(&mut self) {
        BOXED.set(None);
    }
}

/// The span of a task. Its id is only worked out if somebody listens.
macro_rules! task_span {
    ($target:literal, $kind:expr, $id:expr, $name:expr, $size:expr, $location:expr $(, $function:expr)?) => {{
        let original_size = BOXED.take();
        trace_span!(
            target: $target,
            parent: None,
            "runtime.spawn",
            kind = %$kind,
            task.name = %$name,
            task.id = $id.get(),
            $("fn" = %$function,)?
            original_size.bytes = original_size,
            size.bytes = $size,
            loc.file = $location.file(),
            loc.line = $location.line(),
            loc.col = $location.column(),
        )
    }};
}

/// Puts the future of a new task in a span, which is entered for each poll and for the drop.
#[inline]
pub(crate) fn task<F: Future>(
    future: F,
    kind: Kind,
    id: NonZeroU64,
    name: Option<&str>,
    location: &'static Location<'static>,
) -> (Instrumented<F>, SpanId) {
    let span = span_of(kind, id, name.unwrap_or_default(), size_of::<F>(), location);
    let id = SpanId(span.id().map(|id| id.into_non_zero_u64()));
    (future.instrument(span), id)
}

fn span_of(kind: Kind, id: NonZeroU64, name: &str, size: usize, at: &Location<'_>) -> Span {
    let kind = match kind {
        Kind::Task => "task",
        Kind::Local => "local",
        Kind::Blocking { function, size } => {
            return task_span!("tokio::task::blocking", "blocking", id, name, size, at, function);
        }
    };
    task_span!("tokio::task", kind, id, name, size, at)
}

/// Has the future of a `block_on` listed among the tasks.
#[track_caller]
pub(crate) fn block_on<F: Future>(
    future: Pin<&mut F>,
    id: fn() -> NonZeroU64,
) -> Instrumented<Pin<&mut F>> {
    let location = Location::caller();
    future.instrument(task_span!("tokio::task", "block_on", id(), "", size_of::<F>(), location))
}

/// Names a task's span in the events of its wakers, which may outlive the span.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SpanId(Option<NonZeroU64>);

impl SpanId {
    const NONE: Self = Self(None);

    #[inline]
    pub(crate) fn is_enabled(self) -> bool {
        self.0.is_some()
    }

    /// Runs a poll of the task. A yield in it is recorded as a wake after it: within the span, it
    /// would count as a task that wakes itself, of which the console warns.
    pub(crate) fn poll<T>(self, poll: impl FnOnce() -> T) -> T {
        POLLED.with(|polled| {
            let _polled = Scoped::set(polled, (self, false));
            let output = poll();
            if polled.get().1 {
                self.record("waker.wake_by_ref");
            }
            output
        })
    }

    pub(crate) fn waker_cloned(self) {
        self.record("waker.clone");
    }

    pub(crate) fn waker_dropped(self) {
        self.record("waker.drop");
    }

    pub(crate) fn woken(self) {
        self.record(if self.notes_yield() { "waker.drop" } else { "waker.wake" });
    }

    pub(crate) fn woken_by_ref(self) {
        if !self.notes_yield() {
            self.record("waker.wake_by_ref");
        }
    }

    fn notes_yield(self) -> bool {
        let is_yield = POLLED.get().0 == self && coop::has_yielded();
        if is_yield {
            POLLED.set((self, true));
        }
        is_yield
    }

    fn record(self, op: &'static str) {
        trace!(target: "tokio::task::waker", op, task.id = self.0.map(NonZeroU64::get));
    }
}
