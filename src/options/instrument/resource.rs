//! What the timers and the types of `sync` have in common.
//!
//! A *resource* is a span that lives as long as its value, and whose events say how its state
//! changes. An *operation* is one wait for a resource. console-subscriber relates these to each
//! other, and to a task, by which spans are entered at the time.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use pin_project_lite::pin_project;
use tracing::{Span, trace};

/// The span of a resource that the caller of the enclosing function is making.
macro_rules! resource {
    ($target:literal, $type:expr, $kind:literal $(, $flag:ident)?) => {{
        let location = std::panic::Location::caller();
        tracing::trace_span!(
            target: $target,
            parent: None,
            "runtime.resource",
            concrete_type = $type,
            kind = $kind,
            $($flag = true,)?
            loc.file = location.file(),
            loc.line = location.line(),
            loc.col = location.column(),
        )
    }};
}

/// Changes an attribute of the entered resource. `$how` is `override`, `add` or `sub`.
macro_rules! update {
    ($name:ident, $how:literal, $value:expr) => {
        tracing::event!(
            target: "runtime::resource::state_update",
            tracing::Level::TRACE,
            $name = $value,
            $name.op = $how,
        )
    };
}

/// Begins an [`Operation`] on `$resource`. `$source` names the method that waits.
macro_rules! operation {
    ($target:literal, $resource:expr, $source:expr) => {{
        let span = $resource.in_scope(|| {
            tracing::trace_span!(target: $target, "runtime.resource.async_op", source = $source)
        });
        let polls =
            span.in_scope(|| tracing::trace_span!(target: $target, "runtime.resource.async_op.poll"));
        $crate::options::instrument::resource::Operation { span, polls }
    }};
}

/// The spans of one value. They take a single word, and no allocation unless somebody listens.
pub(super) struct Spans<T>(Option<Box<T>>);

impl<T> Spans<T> {
    pub(super) const NONE: Self = Self(None);

    /// What `make` builds around `resource`, unless that is disabled.
    #[inline]
    pub(super) fn new(resource: Span, make: impl FnOnce(Span) -> T) -> Self {
        Self((!resource.is_disabled()).then(|| Box::new(make(resource))))
    }

    #[inline]
    pub(super) fn get(&self) -> Option<&T> {
        self.0.as_deref()
    }

    #[inline]
    pub(super) fn get_mut(&mut self) -> Option<&mut T> {
        self.0.as_deref_mut()
    }
}

// A span changes nothing that the program can see, so a value keeps its auto traits.
impl<T> UnwindSafe for Spans<T> {}
impl<T> RefUnwindSafe for Spans<T> {}

pub(super) struct Operation {
    pub(super) span: Span,
    pub(super) polls: Span,
}

impl Operation {
    /// Runs one poll of the operation, and records how it went.
    pub(super) fn poll<T>(
        &self,
        resource: &Span,
        name: &'static str,
        poll: impl FnOnce() -> Poll<T>,
    ) -> Poll<T> {
        let _resource = resource.enter();
        let _operation = self.span.enter();
        let _polls = self.polls.enter();
        let poll = poll();
        record_poll(name, poll.is_ready());
        poll
    }
}

/// Ties the entered operation to the entered task.
pub(super) fn record_poll(name: &'static str, is_ready: bool) {
    trace!(target: "runtime::resource::poll_op", op_name = name, is_ready);
}

/// A resource whose operations are futures that borrow it.
pub(crate) struct Resource(pub(super) Spans<Span>);

impl Resource {
    pub(crate) const NONE: Self = Self(Spans::NONE);

    /// Makes `future` an operation, which the method `source` has begun.
    #[inline]
    pub(crate) fn operation<F: Future>(&self, source: &'static str, future: F) -> Traced<'_, F> {
        Traced::new(self.0.get(), source, future)
    }
}

pin_project! {
    /// A future that is an operation on a resource.
    pub(crate) struct Traced<'a, F> {
        #[pin]
        future: F,
        spans: Spans<(&'a Span, Operation)>,
        notes_wake: bool,
        waker: Option<Arc<NotingWaker>>,
    }
}

impl<'a, F> Traced<'a, F> {
    #[inline]
    pub(super) fn new(resource: Option<&'a Span>, source: &'static str, future: F) -> Self {
        let spans = resource.map(|it| Box::new((it, operation!("tokio::sync", it, source))));
        Self { future, spans: Spans(spans), notes_wake: false, waker: None }
    }

    /// Has the operation show when its turn has come. It may be polled much later, or never.
    #[inline]
    pub(super) fn noting_wake(self, notes_wake: bool) -> Self {
        Self { notes_wake, ..self }
    }
}

impl<F: Future> Future for Traced<'_, F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let spans = this.spans.get();
        let noting = this.notes_wake.then(|| {
            NotingWaker::around(cx.waker(), this.waker, spans.map(|(_, operation)| operation))
        });
        let mut cx = Context::from_waker(noting.as_ref().unwrap_or(cx.waker()));
        match spans {
            Some((resource, operation)) => {
                operation.poll(resource, "poll", || this.future.poll(&mut cx))
            }
            None => this.future.poll(&mut cx),
        }
    }
}

/// Passes a wake on, and sets the attribute `woken` of an operation.
struct NotingWaker {
    waker: Waker,
    operation: Span,
}

impl RefUnwindSafe for NotingWaker {}

impl NotingWaker {
    fn around(waker: &Waker, kept: &mut Option<Arc<Self>>, operation: Option<&Operation>) -> Waker {
        kept.take_if(|kept| !kept.waker.will_wake(waker));
        let kept = kept.get_or_insert_with(|| {
            let operation = operation.map_or_else(Span::none, |operation| operation.span.clone());
            Arc::new(Self { waker: waker.clone(), operation })
        });
        Arc::clone(kept).into()
    }
}

impl Wake for NotingWaker {
    fn wake(self: Arc<Self>) {
        // The wake comes first, so that a subscriber that panics does not lose it.
        self.waker.wake_by_ref();
        let _operation = self.operation.enter();
        trace!(
            target: "runtime::resource::async_op::state_update",
            woken = true,
            woken.op = "override",
        );
    }
}
