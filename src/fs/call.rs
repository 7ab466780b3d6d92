//! The way from an async function to a blocking call.

use std::io;
use std::path::Path;

use super::fairness;
use crate::engine::{runtime, spawn};
use crate::io::offload::backlog::{self, Destination};
use crate::sys;

/// False if there is no runtime or it has shut down, when a call must fail even if it needs no trip.
pub(super) fn has_runtime() -> bool {
    runtime::try_with_current(|runtime| !runtime.pool().is_closed()).unwrap_or(false)
}

/// Runs `call` on the blocking pool.
pub(super) async fn blocking<T: Send + 'static>(
    call: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    fairness::note_trip();
    spawn::blocking(call).await.unwrap_or_else(|_| Err(refusal()))
}

/// Runs `call` on the blocking pool, after the accepted writes to the file at `path`, if any.
pub(super) fn at_path<T: Send + 'static, F: FnOnce(&Path) -> io::Result<T> + Send + 'static>(
    path: &Path,
    call: F,
) -> impl Future<Output = io::Result<T>> + use<T, F> {
    let path = path.to_owned();
    blocking(move || {
        settle(&path);
        call(&path)
    })
}

/// As [`at_path`], unless `inline` has the result.
pub(super) async fn inline_or<T: Send + 'static>(
    inline: impl Future<Output = Option<io::Result<T>>>,
    path: &Path,
    call: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    if let Some(result) = inline.await {
        return result;
    }
    at_path(path, call).await
}

/// As [`at_path`], for a call with two paths.
pub(super) fn at_paths<T: Send + 'static>(
    first: &Path,
    second: &Path,
    call: fn(&Path, &Path) -> io::Result<T>,
) -> impl Future<Output = io::Result<T>> + use<T> {
    let second = second.to_owned();
    at_path(first, move |first| {
        settle(&second);
        call(first, &second)
    })
}

/// Blocks until the accepted writes to the file at `path` have been made.
pub(super) fn settle(path: &Path) {
    if backlog::is_empty() {
        return;
    }
    if let Some(id) = sys::fs::id_at(path) {
        backlog::settle(Destination::File(id));
    }
}

/// The error for a call that never ran, because its runtime had shut down.
pub(super) fn refusal() -> io::Error {
    io::Error::other("background task failed")
}
