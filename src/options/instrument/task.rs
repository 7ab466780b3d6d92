//! The span of a task, and the events of its wakers.

use std::cell::Cell;
use std::num::NonZeroU64;
use std::panic::Location;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;
use tracing::instrument::{Instrument, Instrumented};
use tracing::{Span, trace, trace_span};

use super::waker::Recorder;
use crate::engine::context::Scoped;
use crate::engine::coop;
use crate::engine::task::{Id, Kind, Options};

thread_local! {
    /// The size of the future or closure that has been boxed on its way to becoming a task.
    static BOXED: Cell<Option<usize>> = const { Cell::new(None) };
    /// The task that this thread polls, and whether it has yielded with its waker.
    static POLLED: Cell<(SpanId, bool)> = const { Cell::new((SpanId::NONE, false)) };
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
pub(crate) fn task<F: Future>(future: F, id: Id, options: Options<'_>) -> Traced<F> {
    let Options { kind, name, location, .. } = options;
    let span = span_of(kind, id.0, name.unwrap_or_default(), size_of::<F>(), location);
    Traced { future: future.instrument(span), recorder: None }
}

pin_project! {
    pub(crate) struct Traced<F> {
        #[pin]
        future: Instrumented<F>,
        // Made by the first poll, if the span is enabled.
        recorder: Option<Arc<Recorder>>,
    }
}

impl<F: Future> Future for Traced<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let Some(id) = this.future.span().id() else { return this.future.poll(cx) };
        this.recorder.take_if(|recorder| !recorder.task.will_wake(cx.waker()));
        let recorder = this.recorder.get_or_insert_with(|| {
            let span = SpanId(Some(id.into_non_zero_u64()));
            Arc::new(Recorder { span, task: cx.waker().clone() })
        });
        recorder.poll(|cx| this.future.poll(cx))
    }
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
pub(crate) fn block_on<F: Future>(future: Pin<&mut F>) -> Instrumented<Pin<&mut F>> {
    let location = Location::caller();
    future.instrument(task_span!(
        "tokio::task",
        "block_on",
        Id::next().0,
        "",
        size_of::<F>(),
        location
    ))
}

/// Names a task's span in the events of its wakers, which may outlive the span.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SpanId(Option<NonZeroU64>);

impl SpanId {
    const NONE: Self = Self(None);

    /// Runs a poll of the task. A yield in it is recorded as a wake after it: within the span, it
    /// would count as a task that wakes itself, of which the console warns.
    pub(super) fn poll<T>(self, poll: impl FnOnce() -> T) -> T {
        POLLED.with(|polled| {
            let _polled = Scoped::set(polled, (self, false));
            let output = poll();
            if polled.get().1 {
                self.record("waker.wake_by_ref");
            }
            output
        })
    }

    pub(super) fn waker_cloned(self) {
        self.record("waker.clone");
    }

    pub(super) fn waker_dropped(self) {
        self.record("waker.drop");
    }

    pub(super) fn woken(self) {
        self.record(if self.notes_yield() { "waker.drop" } else { "waker.wake" });
    }

    pub(super) fn woken_by_ref(self) {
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
