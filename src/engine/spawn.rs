//! Starting tasks.

use alloc::sync::Arc;

use super::runtime;
use super::task::Task;
#[cfg(feature = "std")]
use super::{
    blocking::Obligation,
    task::{self, Join, Kind, Options},
};

/// A future above this size is boxed, since each move on the way in may copy it on the stack.
pub(crate) const LARGEST_INLINE_FUTURE: usize =
    if cfg!(debug_assertions) { 2 << 10 } else { 16 << 10 };

/// Evaluates `$body`, in which `$name` has been boxed by `Box::$boxed` if its type is large.
///
/// Each public function that takes a future or a closure begins with this, since a debug build
/// copies the value on the stack at each call that it is passed on to.
macro_rules! boxed_if_large {
    ($name:ident: $type:ty, $boxed:ident, $body:expr) => {
        if const { size_of::<$type>() > $crate::engine::spawn::LARGEST_INLINE_FUTURE } {
            let _boxed = $crate::engine::listener::Boxed::from_size(size_of::<$type>());
            let $name = alloc::boxed::Box::$boxed($name);
            $body
        } else {
            $body
        }
    };
}
pub(crate) use boxed_if_large;

/// Queues a new task on the current runtime. If that has shut down, the task is cancelled.
#[track_caller]
pub(crate) fn here(task: Task) {
    let mut task = Some(task);
    let pool = runtime::try_with_current(|runtime| {
        task = runtime.pool().try_spawn(task.take()?).err();
        task.is_some().then(|| Arc::clone(runtime.pool()))
    });
    // What runs the user's code waits until nothing is borrowed.
    match (task, pool) {
        (None, _) => {}
        (Some(task), Some(Some(pool))) => pool.spawn(task),
        (Some(task), _) => {
            task.cancel();
            panic!("{}", runtime::NO_RUNTIME);
        }
    }
}

/// Runs `f` on a blocking thread of the current runtime.
#[cfg(feature = "std")]
#[track_caller]
pub(crate) fn blocking<T: Send + 'static>(f: impl FnOnce() -> T + Send + 'static) -> Join<T> {
    expect_thread(blocking_on(&runtime::current(), f, Options::here(), Obligation::None))
}

/// Like [`blocking`], for a write that has been accepted. Neither a runtime that is dropped in async
/// code nor the end of `main` leaves before it is done.
#[cfg(feature = "std")]
#[track_caller]
pub(crate) fn mandatory<T: Send + 'static>(f: impl FnOnce() -> T + Send + 'static) -> Join<T> {
    expect_thread(blocking_on(&runtime::current(), f, Options::here(), Obligation::Mandatory))
}

/// See [`runtime::Runtime::run_blocking`].
#[cfg(feature = "std")]
pub(crate) fn blocking_on<F: FnOnce() -> T + Send + 'static, T: Send + 'static>(
    runtime: &Arc<runtime::Runtime>,
    f: F,
    options: Options<'_>,
    obligation: Obligation,
) -> std::io::Result<Join<T>> {
    let mut f = Some(f);
    let future = std::future::poll_fn(move |_| f.take().expect("polled once")().into());
    let kind = Kind::Blocking { function: core::any::type_name::<F>(), size: size_of::<F>() };
    let (task, join) = task::new(future, Options { kind, ..options });
    runtime.run_blocking(task, obligation).map(|()| join)
}

#[cfg(feature = "std")]
#[track_caller]
pub(crate) fn expect_thread<T>(spawned: std::io::Result<T>) -> T {
    match spawned {
        Ok(spawned) => spawned,
        Err(error) => panic!("OS can't spawn worker thread: {error}"),
    }
}
