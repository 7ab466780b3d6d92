//! The resources of `time`.

use std::mem;
use std::task::Poll;
use std::time::Duration;

use tracing::{Span, trace, trace_span};

use super::resource::{Operation, Spans, record_poll};

/// A sleep, a timeout or an interval. Each deadline that it is given is one operation.
pub(crate) struct Timer(Spans<TimerSpans>);

struct TimerSpans {
    operation: Operation,
    resource: Span,
    was_polled: bool,
}

impl Timer {
    #[inline]
    #[track_caller]
    pub(crate) fn sleep() -> Self {
        Self(Spans::new(resource!("tokio::time::sleep", "Sleep", "timer"), |resource| {
            let span = trace_span!(
                target: "tokio::time::sleep",
                parent: &resource,
                "runtime.resource.async_op",
                source = "Sleep::new_timeout",
            );
            let polls = trace_span!(
                target: "tokio::time::sleep",
                parent: &span,
                "runtime.resource.async_op.poll",
            );
            TimerSpans { operation: Operation { span, polls }, resource, was_polled: false }
        }))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn interval() -> Self {
        Self(Spans::new(resource!("tokio::time::interval", "Interval", "timer"), |resource| {
            let operation = operation!("tokio::time::interval", resource, "Interval::tick");
            TimerSpans { operation, resource, was_polled: false }
        }))
    }

    /// The method `source` has set a new deadline, which is `left` ahead.
    #[inline]
    pub(crate) fn moved(&mut self, source: &'static str, left: impl FnOnce() -> Duration) {
        if let Some(spans) = self.0.get_mut() {
            spans.operation = operation!("tokio::time::sleep", spans.resource, source);
            spans.resource.in_scope(|| record_duration(left()));
            spans.was_polled = true;
        }
    }

    /// Runs `poll` on `owner`, which keeps its timer at `place`, and has `left` to go.
    #[inline]
    pub(crate) fn poll<O>(
        owner: &mut O,
        place: impl Fn(&mut O) -> &mut Self,
        left: impl FnOnce(&O) -> Duration,
        poll: impl FnOnce(&mut O) -> Poll<()>,
    ) -> Poll<()> {
        let mut this = mem::replace(place(owner), Self(Spans::NONE));
        let Some(TimerSpans { operation, resource, was_polled }) = this.0.get_mut() else {
            return poll(owner);
        };
        let poll = operation.poll(resource, "poll_elapsed", || {
            if !mem::replace(was_polled, true) {
                record_poll("poll_elapsed", false);
                record_duration(left(owner));
            }
            poll(owner)
        });
        *place(owner) = this;
        poll
    }
}

fn record_duration(left: Duration) {
    trace!(
        target: "runtime::resource::state_update",
        duration = u64::try_from(left.as_nanos().div_ceil(1_000_000)).unwrap_or(u64::MAX),
        duration.unit = "ms",
        duration.op = "override",
    );
}
