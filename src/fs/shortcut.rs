//! When a call may be made on the task's own thread, in place of the blocking pool.
//!
//! 1. `sys::fs` has to prove that the call will wait for nothing.
//! 2. The call has to mean here what it means on a blocking thread: see [`is_allowed`].
//! 3. The task then yields, as it would have waited for that thread. So a loop of calls holds up
//!    neither other tasks nor the other branches of a `select!`, with or without a budget.

use std::future::poll_fn;
use std::io;
use std::mem;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::task::Poll;

use super::call;
use crate::engine::runtime::{self, Runtime};
use crate::engine::{chooser, coop, settings};
use crate::io::offload::backlog::Abandoned;
use crate::sys::fs::{self as sys, Links, Lookup};

/// Whether a call on this thread, now, would see what it sees on the blocking pool.
pub(super) fn is_allowed() -> bool {
    // A call has to fail once its runtime has shut down. And a hook may give the runtime's threads
    // another user, root or folder than this one has.
    let is_plain =
        |runtime: &Runtime| !runtime.pool().is_closed() && !runtime.blocking().has_start_hook();
    // A seed has to replay, whatever the kernel has cached.
    !settings::strict()
        && !chooser::is_on()
        && runtime::try_with_current(|runtime| is_plain(runtime)) == Some(true)
        && Abandoned::now().is_empty()
        && sys::can_prove()
}

/// Yields, and then gives `result`.
///
/// The future is unwind safe, as tokio's are, although it may hold an `io::Error`.
pub(super) fn after_yield<T>(result: T) -> AssertUnwindSafe<impl Future<Output = T>> {
    let (mut result, mut has_yielded) = (Some(result), false);
    AssertUnwindSafe(poll_fn(move |cx| {
        if mem::replace(&mut has_yielded, true) {
            return Poll::Ready(result.take().expect("polled after its end"));
        }
        coop::yield_turn(cx);
        Poll::Pending
    }))
}

/// Runs `describe`, which only asks about what is at `path`, here or on the blocking pool.
pub(super) async fn describe<T: Send + 'static>(
    path: &Path,
    links: Links,
    describe: fn(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let lookup = if is_allowed() { sys::look_up(path, links) } else { Lookup::MayWait };
    if lookup == Lookup::Cached {
        let described = after_yield(describe(path));
        return described.await;
    }
    call::at_path(path, move |path| {
        if lookup == Lookup::NewMount {
            sys::learn_mount_at(path, links);
        }
        describe(path)
    })
    .await
}
