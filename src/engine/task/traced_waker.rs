//! The waker of a task whose span is enabled. It records each use, and passes it on to the waker
//! of `async-task`.
//!
//! Its data is the address of the task's [`Header`], and each copy owns one [`TaskRef`].

use core::mem::{self, ManuallyDrop};
use core::ptr::{self, NonNull};
use core::task::{Context, RawWaker, RawWakerVTable, Waker};

use super::{Header, TaskRef};

static VTABLE: RawWakerVTable = RawWakerVTable::new(clone, wake, wake_by_ref, release);

/// Runs `poll` with the waker that the task's future is to have. `cx` is that of `async-task`.
#[inline(always)]
pub(super) fn poll<T>(
    header: &Header,
    cx: &mut Context<'_>,
    poll: impl FnOnce(&mut Context<'_>) -> T,
) -> T {
    if !header.span.is_enabled() {
        return poll(cx);
    }
    // SAFETY: the header outlives this waker, which owns no count, and so is never dropped.
    let waker = ManuallyDrop::new(unsafe { Waker::new(ptr::from_ref(header).cast(), &VTABLE) });
    header.span.poll(|| poll(&mut Context::from_waker(&waker)))
}

/// # Safety
///
/// `data` is that of a live waker with [`VTABLE`]. The same holds for each function below.
unsafe fn borrow<'a>(data: *const ()) -> &'a Header {
    // SAFETY: the waker keeps the header alive.
    unsafe { &*data.cast() }
}

unsafe fn take(data: *const ()) -> TaskRef {
    // SAFETY: the caller gives up the waker, and with it the count that `clone` has left.
    unsafe { TaskRef::from_raw(NonNull::new_unchecked(data.cast_mut().cast())) }
}

unsafe fn clone(data: *const ()) -> RawWaker {
    // SAFETY: the caller's promise.
    let header = unsafe { borrow(data) };
    header.span.waker_cloned();
    mem::forget(TaskRef::new(header));
    RawWaker::new(data, &VTABLE)
}

unsafe fn wake(data: *const ()) {
    // SAFETY: the caller's promise.
    let task = unsafe { take(data) };
    let _wake = WakeOnDrop(&task);
    task.span.woken();
}

unsafe fn wake_by_ref(data: *const ()) {
    // SAFETY: the caller's promise.
    let header = unsafe { borrow(data) };
    let _wake = WakeOnDrop(header);
    header.span.woken_by_ref();
}

unsafe fn release(data: *const ()) {
    // SAFETY: the caller's promise.
    unsafe { take(data) }.span.waker_dropped();
}

/// A wake is recorded before the poll that it causes, and happens even if the subscriber panics.
struct WakeOnDrop<'a>(&'a Header);

impl Drop for WakeOnDrop<'_> {
    fn drop(&mut self) {
        self.0.wake();
    }
}
