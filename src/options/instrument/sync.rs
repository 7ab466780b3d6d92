//! The resources of `sync`.

use std::task::Poll;

use tracing::Span;

use super::resource::{Operation, Resource, Spans, Traced};
use crate::sys::panic;

/// A semaphore or a lock. The counter under it is a second, internal resource.
pub(crate) struct Permits(Spans<PermitSpans>);

struct PermitSpans {
    is_mutex: bool,
    resource: Span,
    counter: Span,
}

impl Permits {
    pub(crate) const NONE: Self = Self(Spans::NONE);

    #[inline]
    #[track_caller]
    pub(crate) fn semaphore(permits: usize) -> Self {
        let resource =
            resource!("tokio::sync::semaphore", "Semaphore", "Sync", inherits_child_attrs);
        Self(Spans::new(resource, |resource| {
            let counter = resource.in_scope(|| counter(permits));
            PermitSpans { is_mutex: false, resource, counter }
        }))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn mutex() -> Self {
        Self(Spans::new(resource!("tokio::sync::mutex", "Mutex", "Sync"), |resource| {
            let counter = resource.in_scope(|| {
                update!(locked, "override", false);
                counter(1)
            });
            PermitSpans { is_mutex: true, resource, counter }
        }))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn rw_lock(max_readers: u32) -> Self {
        Self(Spans::new(resource!("tokio::sync::rwlock", "RwLock", "Sync"), |resource| {
            resource.in_scope(|| {
                update!(max_readers, "override", max_readers);
                update!(write_locked, "override", false);
                update!(current_readers, "override", 0);
            });
            let counter = resource.in_scope(|| counter(max_readers as usize));
            PermitSpans { is_mutex: false, resource, counter }
        }))
    }

    /// Makes `future` an operation, which the method `source` has begun.
    #[inline]
    pub(crate) fn acquire<F: Future>(
        &self,
        source: &'static str,
        has_to_wait: impl FnOnce() -> bool,
        future: F,
    ) -> Traced<'_, F> {
        let resource = self.0.get().map(|spans| &spans.resource);
        Traced::new(resource, source, future).noting_wake(has_to_wait())
    }

    /// The number of free permits has changed.
    #[inline]
    pub(crate) fn changed(&self, available: impl FnOnce() -> usize) {
        let _counter = self.0.get().map(|spans| spans.counter.enter());
        update!(permits, "override", available());
    }

    /// As [`changed`](Self::changed), after permits were taken that nothing owns yet.
    #[inline]
    pub(crate) fn taken(&self, available: impl FnOnce() -> usize, give_back: impl FnOnce()) {
        if let Err(payload) = panic::catch(|| self.changed(available)) {
            give_back();
            panic::resume(payload);
        }
    }

    /// A guard of a lock has been made, or is about to let go.
    #[inline]
    pub(crate) fn guard(&self, is_exclusive: bool, is_held: bool) {
        if let Some(spans) = self.0.get() {
            // A subscriber that panics must not leave the lock taken for ever.
            panic::contain(|| spans.guard(is_exclusive, is_held));
        }
    }
}

impl PermitSpans {
    fn guard(&self, is_exclusive: bool, is_held: bool) {
        let _resource = self.resource.enter();
        match (is_exclusive, is_held) {
            _ if self.is_mutex => update!(locked, "override", is_held),
            (true, _) => update!(write_locked, "override", is_held),
            (false, true) => update!(current_readers, "add", 1),
            (false, false) => update!(current_readers, "sub", 1),
        }
    }
}

fn counter(permits: usize) -> Span {
    let counter = resource!("tokio::sync::batch_semaphore", "Semaphore", "Sync", is_internal);
    counter.in_scope(|| update!(permits, "override", permits));
    counter
}

pub(crate) struct Barrier(Resource);

impl Barrier {
    #[track_caller]
    pub(crate) fn new(size: usize) -> Self {
        let resource = resource!("tokio::sync::barrier", "Barrier", "Sync");
        Self(Resource(Spans::new(resource, |resource| {
            resource.in_scope(|| {
                update!(size, "override", size);
                update!(arrived, "override", 0);
            });
            resource
        })))
    }

    /// A task arrives, and waits with `future`.
    pub(crate) fn wait<F: Future>(&self, future: F) -> Traced<'_, F> {
        self.count(1);
        self.0.operation("Barrier::wait", future)
    }

    /// A group of `size` tasks has been let go.
    pub(crate) fn released(&self, size: usize) {
        self.count(-(size as i64));
    }

    fn count(&self, arrivals: i64) {
        if let Some(resource) = self.0.0.get() {
            resource.in_scope(|| update!(arrived, "add", arrivals));
        }
    }
}

/// A bounded `mpsc` channel. Its operations are the senders that wait for room.
#[inline]
#[track_caller]
pub(crate) fn channel(capacity: usize) -> Resource {
    Resource(Spans::new(resource!("tokio::sync::mpsc", "mpsc::channel", "Sync"), |resource| {
        resource.in_scope(|| update!(capacity, "override", capacity));
        resource
    }))
}

/// The two ends of a `oneshot` channel.
#[inline]
#[track_caller]
pub(crate) fn oneshot() -> (Sender, Receiver) {
    let resource = resource!("tokio::sync::oneshot", "Sender|Receiver", "Sync");
    let sender = Sender(Spans::new(resource.clone(), |resource| resource));
    let receiver = Receiver(Spans::new(resource, |resource| {
        resource.in_scope(|| update!(tx_dropped, "override", false));
        resource.in_scope(|| update!(rx_dropped, "override", false));
        resource.in_scope(|| update!(value_sent, "override", false));
        resource.in_scope(|| update!(value_received, "override", false));
        let operation = operation!("tokio::sync::oneshot", resource, "Receiver::await");
        (resource, operation)
    }));
    (sender, receiver)
}

pub(crate) struct Sender(Spans<Span>);

impl Sender {
    /// The value is in the channel. The sender does not count as dropped after that.
    #[inline]
    pub(crate) fn sent(mut self) {
        if let Some(resource) = std::mem::replace(&mut self.0, Spans::NONE).get() {
            resource.in_scope(|| update!(value_sent, "override", true));
        }
    }

    /// Makes `future` a wait for the receiver to close.
    pub(crate) fn closed<F: Future>(&self, future: F) -> Traced<'_, F> {
        Traced::new(self.0.get(), "Sender::closed", future)
    }
}

impl Drop for Sender {
    #[inline]
    fn drop(&mut self) {
        if let Some(resource) = self.0.get() {
            resource.in_scope(|| update!(tx_dropped, "override", true));
        }
    }
}

pub(crate) struct Receiver(Spans<(Span, Operation)>);

impl Receiver {
    #[inline]
    pub(crate) fn poll<T>(&self, poll: impl FnOnce() -> Poll<T>) -> Poll<T> {
        match self.0.get() {
            Some((resource, operation)) => operation.poll(resource, "poll_recv", poll),
            None => poll(),
        }
    }

    #[inline]
    pub(crate) fn received(&self) {
        if let Some((resource, _)) = self.0.get() {
            resource.in_scope(|| update!(value_received, "override", true));
        }
    }
}

impl Drop for Receiver {
    #[inline]
    fn drop(&mut self) {
        if let Some((resource, _)) = self.0.get() {
            resource.in_scope(|| update!(rx_dropped, "override", true));
        }
    }
}
