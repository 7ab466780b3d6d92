//! What passes between a call and the tasks that wait for it, as the halves of a split stream can.

use alloc::sync::Arc;
use alloc::task::Wake;
use core::future::poll_fn;
use core::pin::{Pin, pin};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;
use core::task::{Context, Poll, Waker};

use atomic_waker::AtomicWaker;

/// The latest task in each role is woken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Reader,
    Writer,
    Seeker,
}

#[derive(Default)]
pub(crate) struct Signals {
    tasks: [AtomicWaker; 3],
    /// For each role, whether its call may get further than it did at its last poll.
    stirred: [AtomicBool; 3],
    interrupting: AtomicBool,
}

impl Signals {
    /// Has the task of `cx` woken when any call is.
    pub(crate) fn register(&self, cx: &Context<'_>, role: Role) {
        self.tasks[role as usize].register(cx.waker());
    }

    /// Wakes the tasks in the other roles than `role`.
    pub(crate) fn wake_others(&self, role: Role) {
        drop(self.tasks[role as usize].take());
        self.tasks.iter().for_each(AtomicWaker::wake);
    }

    pub(crate) fn is_stirred(&self, role: Role) -> bool {
        self.stirred[role as usize].load(SeqCst)
    }

    pub(crate) fn set_stirred(&self, role: Role, stirred: bool) {
        self.stirred[role as usize].store(stirred, SeqCst);
    }

    /// The waker for the calls of `role`.
    pub(crate) fn waker(self: &Arc<Self>, role: Role) -> Waker {
        Arc::new(CallWaker(Arc::clone(self), role)).into()
    }

    /// Runs `call`, unless [`interrupt`](Self::interrupt) drops it first.
    pub(crate) async fn interruptible<F: Future>(&self, call: F) -> Option<F::Output> {
        let mut call = pin!(call);
        poll_fn(|cx| match self.interrupting.load(SeqCst) {
            true => Poll::Ready(None),
            false => call.as_mut().poll(cx).map(Some),
        })
        .await
    }

    /// Ends `call`, which must wait only inside [`interruptible`](Self::interruptible).
    pub(crate) fn interrupt<F: Future + ?Sized>(&self, call: Pin<&mut F>) -> F::Output {
        self.interrupting.store(true, SeqCst);
        let poll = call.poll(&mut Context::from_waker(Waker::noop()));
        self.interrupting.store(false, SeqCst);
        let Poll::Ready(output) = poll else { unreachable!("an interrupted call does not wait") };
        output
    }
}

/// A call keeps only one waker, so it is given this one, which wakes a task of each role.
struct CallWaker(Arc<Signals>, Role);

impl Wake for CallWaker {
    fn wake(self: Arc<Self>) {
        self.0.set_stirred(self.1, true);
        self.0.tasks.iter().for_each(AtomicWaker::wake);
    }
}
