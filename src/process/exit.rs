//! Waiting for a child to exit.

use std::io;
use std::process::{Child, ExitStatus};
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};

use super::transport::{ExitEvent, Origin};
use crate::sys;
use crate::sys::sync::Lock;

/// What wakes the task when a child exits.
pub(super) enum ExitWatch {
    /// Nobody has had to wait yet, so the child costs no descriptor and no thread.
    Unset,
    Event(ExitEvent),
    Thread(Sentry),
}

impl ExitWatch {
    /// Reaps `child` if it has exited, and otherwise arranges a wake-up.
    pub(super) fn poll(
        &mut self,
        cx: &mut Context<'_>,
        child: &mut Child,
        origin: &Origin,
    ) -> Poll<io::Result<ExitStatus>> {
        loop {
            match self {
                Self::Unset => match child.try_wait()? {
                    Some(status) => return Poll::Ready(Ok(status)),
                    None => *self = Self::start(child, origin)?,
                },
                Self::Event(event) => match ready!(event.poll(cx, child)) {
                    Some(reaped) => return Poll::Ready(reaped),
                    None => *self = Self::Thread(Sentry::start(child)?),
                },
                Self::Thread(sentry) => {
                    ready!(sentry.poll(cx));
                    *self = Self::Unset;
                }
            }
        }
    }

    fn start(child: &Child, origin: &Origin) -> io::Result<Self> {
        match ExitEvent::open(child, origin) {
            Some(event) => Ok(Self::Event(event)),
            None => Sentry::start(child).map(Self::Thread),
        }
    }
}

/// A thread that blocks until a child exits.
pub(super) struct Sentry(Arc<Lock<Report>>);

#[derive(Default)]
struct Report {
    exited: bool,
    waker: Option<Waker>,
}

impl Sentry {
    const STACK_SIZE: usize = 256 * 1024;

    fn start(child: &Child) -> io::Result<Self> {
        let wait = sys::process::exit_waiter(child)?;
        let sentry = Self(Arc::default());
        let report = Arc::clone(&sentry.0);
        let watch = move || {
            wait();
            let waker = report.with(|report| {
                report.exited = true;
                report.waker.take()
            });
            if let Some(waker) = waker {
                waker.wake();
            }
        };
        sys::thread::detach("tokaido-child", Some(Self::STACK_SIZE), Box::new(watch))?;
        Ok(sentry)
    }

    fn poll(&self, cx: &Context<'_>) -> Poll<()> {
        let waker = cx.waker().clone();
        let (exited, _old_waker) =
            self.0.with(|report| (report.exited, report.waker.replace(waker)));
        if exited { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl Drop for Sentry {
    fn drop(&mut self) {
        // The thread lasts as long as the child, and must not keep a task allocated.
        drop(self.0.with(|report| report.waker.take()));
    }
}
