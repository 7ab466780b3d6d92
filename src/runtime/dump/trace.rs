//! Tracing a single poll.

use std::ffi::c_void;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use super::{Backtrace, tree};
use crate::engine::coop;
use crate::options::dump::{self, Bounds};

/// Where a future was waiting: a stack for each timer, socket, channel and the like that it polled.
///
/// It displays as a tree of calls. Displaying it looks the names up in the program's debug info,
/// which can take a second the first time, so do that in `spawn_blocking`.
///
/// Only this crate's futures leave a stack. Nor do those that a `FuturesUnordered` holds, unless
/// they have been woken, since it polls no others.
#[derive(Debug)]
pub struct Trace(pub(super) Vec<backtrace::Backtrace>);

impl Trace {
    /// Runs `f`, which usually polls a future, and records where that waits.
    ///
    /// Within `f`, this crate's futures return `Pending` and do no work. They are woken once the
    /// running task has returned to its worker. So a future that is captured in each of its polls
    /// keeps its worker busy and never ends.
    ///
    /// ```
    /// use std::future::poll_fn;
    /// use std::pin::pin;
    /// use std::task::Poll;
    /// use tokaido::runtime::dump::Trace;
    ///
    /// # #[tokaido::main(flavor = "current_thread")] async fn main() {
    /// let mut work = pin!(Trace::root(tokaido::task::yield_now()));
    /// let (poll, trace) = poll_fn(|cx| Poll::Ready(Trace::capture(|| work.as_mut().poll(cx)))).await;
    /// assert!(poll.is_pending());
    /// assert!(trace.to_string().contains("yield_now"));
    /// work.await;
    /// # }
    /// ```
    pub fn capture<F, R>(f: F) -> (R, Trace)
    where
        F: FnOnce() -> R,
    {
        let mut stacks = Vec::new();
        let output = dump::trace(f, |it| stacks.push(dump::record(it)), coop::wake_after_poll);
        (output, Self(stacks))
    }

    /// Wraps `f` so that captured stacks leave out whatever polls it. The innermost root counts.
    pub fn root<F>(f: F) -> Root<F>
    where
        F: Future,
    {
        Root { future: f }
    }

    /// The stacks, with their names looked up. That is as slow as displaying them.
    pub fn resolve_backtraces(&self) -> Vec<Backtrace> {
        self.0.iter().map(Backtrace::resolve).collect()
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        tree::write(&self.resolve_backtraces(), f)
    }
}

pin_project! {
    /// The future of [`Trace::root`].
    #[derive(Clone, Debug)]
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct Root<T> {
        #[pin]
        future: T,
    }
}

impl<T: Future> Future for Root<T> {
    type Output = T::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T::Output> {
        dump::root(self.project().future, cx)
    }
}

/// Tells the callback of [`trace_with`] which part of the stack is the future's.
#[derive(Debug)]
#[non_exhaustive]
pub struct TraceMeta {
    /// The address of the function whose frame stands for the innermost [`Root`], if there is one.
    /// A walk of the stack can stop there.
    pub root_addr: Option<*const c_void>,
    /// The address of the function that has called the callback. The future's frames begin with
    /// its caller.
    pub trace_leaf_addr: *const c_void,
}

/// As [`Trace::capture`], but calls `trace_leaf` wherever that would record a stack, for a program
/// with an unwinder of its own.
pub fn trace_with<FN, FT, R>(f: FN, mut trace_leaf: FT) -> R
where
    FN: FnOnce() -> R,
    FT: FnMut(&TraceMeta),
{
    let on_leaf = |Bounds { root, leaf }| {
        trace_leaf(&TraceMeta { root_addr: root, trace_leaf_addr: leaf });
    };
    dump::trace(f, on_leaf, coop::wake_after_poll)
}
