//! The waker of a task whose span is enabled. It records each use, and passes it on to the task's own.

#![allow(unsafe_code)]

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};

use super::task::SpanId;
use crate::engine::coop;

/// The data of such a waker. Each copy owns one count of it.
pub(super) struct Recorder {
    pub(super) span: SpanId,
    pub(super) task: Waker,
}

static VTABLE: RawWakerVTable = RawWakerVTable::new(clone, wake, wake_by_ref, release);

impl Recorder {
    /// Runs `poll` with the waker that records.
    pub(super) fn poll<T>(
        self: &Arc<Self>,
        poll: impl FnOnce(&mut Context<'_>) -> Poll<T>,
    ) -> Poll<T> {
        // SAFETY: `self` outlives this waker, which owns no count, and so is never dropped.
        let waker = ManuallyDrop::new(unsafe { Waker::new(Arc::as_ptr(self).cast(), &VTABLE) });
        self.span.poll(|| coop::poll_with_stand_in(&waker, poll))
    }
}

/// # Safety
///
/// `data` is that of a live waker with [`VTABLE`]. The same holds for each function below.
unsafe fn clone(data: *const ()) -> RawWaker {
    // SAFETY: the waker keeps the recorder alive.
    unsafe {
        (*data.cast::<Recorder>()).span.waker_cloned();
        Arc::increment_strong_count(data.cast::<Recorder>());
    }
    RawWaker::new(data, &VTABLE)
}

unsafe fn wake(data: *const ()) {
    // SAFETY: the caller gives up the waker, and with it the count that `clone` has left.
    let recorder = unsafe { Arc::from_raw(data.cast::<Recorder>()) };
    let _wake = WakeOnDrop(&recorder.task);
    recorder.span.woken();
}

unsafe fn wake_by_ref(data: *const ()) {
    // SAFETY: the waker keeps the recorder alive.
    let recorder = unsafe { &*data.cast::<Recorder>() };
    let _wake = WakeOnDrop(&recorder.task);
    recorder.span.woken_by_ref();
}

unsafe fn release(data: *const ()) {
    // SAFETY: as in `wake`.
    unsafe { Arc::from_raw(data.cast::<Recorder>()) }.span.waker_dropped();
}

/// A wake is recorded before the poll that it causes, and happens even if the subscriber panics.
struct WakeOnDrop<'a>(&'a Waker);

impl Drop for WakeOnDrop<'_> {
    fn drop(&mut self) {
        self.0.wake_by_ref();
    }
}
