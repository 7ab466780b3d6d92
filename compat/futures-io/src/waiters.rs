//! The tasks that wait for one call, as the halves of a split stream can.

use std::mem;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};

/// The latest task in each role is woken.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Reader,
    Writer,
    Seeker,
}

/// A call keeps only one waker, so it is given this one, which wakes a task of each role.
#[derive(Default)]
pub(crate) struct Waiters(Mutex<[Option<Waker>; 3]>);

impl Waiters {
    /// Polls `call` on behalf of all who wait for it, the task of `cx` included.
    pub(crate) fn poll<F: Future + ?Sized>(
        self: &Arc<Self>,
        call: Pin<&mut F>,
        cx: &Context<'_>,
        role: Role,
    ) -> Poll<F::Output> {
        self.replace(role, Some(cx.waker().clone()));
        let poll = call.poll(&mut Context::from_waker(&Arc::clone(self).into()));
        if poll.is_ready() {
            // The call may have ended before its wake came, and then none will.
            self.replace(role, None);
            self.wake_by_ref();
        }
        poll
    }

    /// Returns the earlier waker, so that it is dropped outside the lock.
    fn replace(&self, role: Role, waker: Option<Waker>) -> Option<Waker> {
        mem::replace(&mut self.lock()[role as usize], waker)
    }

    fn lock(&self) -> MutexGuard<'_, [Option<Waker>; 3]> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Wake for Waiters {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let wakers = mem::take(&mut *self.lock());
        wakers.into_iter().flatten().for_each(Waker::wake);
    }
}
