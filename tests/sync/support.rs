use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use crate::flag::Flag;
pub use crate::panics::panic_of;

/// A future that the test polls, with a waker of its own.
pub struct Task<'a, T> {
    future: Pin<Box<dyn Future<Output = T> + 'a>>,
    flag: Arc<Flag>,
}

impl<'a, T> Task<'a, T> {
    pub fn new(future: impl Future<Output = T> + 'a) -> Self {
        Self { future: Box::pin(future), flag: Arc::default() }
    }

    pub fn poll(&mut self) -> Poll<T> {
        self.flag.clear();
        self.poll_with(&Waker::from(self.flag.clone()))
    }

    pub fn poll_with(&mut self, waker: &Waker) -> Poll<T> {
        self.future.as_mut().poll(&mut Context::from_waker(waker))
    }

    pub fn is_woken(&self) -> bool {
        self.flag.is_set()
    }

    /// Asserts that it has been woken and is ready.
    #[track_caller]
    pub fn finish(mut self) -> T {
        assert!(self.is_woken(), "the future was not woken");
        let Poll::Ready(output) = self.poll() else { panic!("the future is still pending") };
        output
    }

    /// Asserts that it has not been woken, and is pending.
    #[track_caller]
    pub fn still_waits(&mut self) {
        assert!(!self.is_woken(), "the future was woken");
        assert!(self.poll().is_pending(), "the future is ready");
    }
}

/// Polls `future` once, and asserts that it is pending.
#[track_caller]
pub fn waiting<'a, T>(future: impl Future<Output = T> + 'a) -> Task<'a, T> {
    let mut task = Task::new(future);
    task.still_waits();
    task
}

/// Polls `future` once, and asserts that it is ready.
#[track_caller]
pub fn now<T>(future: impl Future<Output = T>) -> T {
    let Poll::Ready(output) = Task::new(future).poll() else { panic!("the future is pending") };
    output
}
