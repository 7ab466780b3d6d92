//! The way from an async function to a blocking call.

use std::io;
use std::path::Path;

use crate::engine::{chooser, spawn};
use crate::io::offload::backlog::Abandoned;
use crate::sys;

/// Runs `call` on the blocking pool.
pub(super) async fn blocking<T: Send + 'static>(
    call: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    chooser::before_file_call()?;
    spawn::blocking(call).await.unwrap_or_else(|_| Err(refusal()))
}

/// Runs `call` on the blocking pool, after the writes of dropped handles to the file at `path`.
pub(super) fn at_path<T: Send + 'static, F: FnOnce(&Path) -> io::Result<T> + Send + 'static>(
    path: &Path,
    call: F,
) -> impl Future<Output = io::Result<T>> + use<T, F> {
    let (path, earlier) = (path.to_owned(), Abandoned::now());
    blocking(move || {
        earlier.finish_for(|| sys::fs::id_at(&path));
        call(&path)
    })
}

/// As [`at_path`], for a call with two paths.
pub(super) fn at_paths<T: Send + 'static>(
    first: &Path,
    second: &Path,
    call: fn(&Path, &Path) -> io::Result<T>,
) -> impl Future<Output = io::Result<T>> + use<T> {
    let (second, earlier) = (second.to_owned(), Abandoned::now());
    at_path(first, move |first| {
        earlier.finish_for(|| sys::fs::id_at(&second));
        call(first, &second)
    })
}

/// The error for a call that never ran, because its runtime had shut down.
pub(super) fn refusal() -> io::Error {
    io::Error::other("background task failed")
}
