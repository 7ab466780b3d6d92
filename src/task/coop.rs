//! The budget that makes a busy task yield.
//!
//! A loop over a channel or a socket that is always ready would keep its thread for ever. So a task
//! may complete 128 such operations in one poll. The next one yields, and the task comes back with
//! a fresh budget. This module lets other futures take part, or opt out.
//!
//! ```
//! use tokaido::task::coop;
//!
//! async fn checksum(blocks: &[Vec<u8>]) -> u64 {
//!     let mut sum = 0;
//!     for block in blocks {
//!         sum += block.iter().map(|&byte| u64::from(byte)).sum::<u64>();
//!         coop::consume_budget().await;
//!     }
//!     sum
//! }
//! # assert_eq!(futures::executor::block_on(checksum(&[vec![1, 2], vec![3]])), 6);
//! ```

use core::cell::Cell;
use core::future::poll_fn;
use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{Context, Poll};

use pin_project_lite::pin_project;

use crate::engine::coop::{self, Budget};

/// Spends one unit of the budget, and yields first if there is none.
///
/// Call it in a loop that awaits nothing else of this crate. It is cheaper than
/// [`yield_now`](super::yield_now), because most calls return at once.
///
/// # Examples
///
/// ```
/// use tokaido::task::coop;
/// use tokaido::task;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let endless = tokaido::spawn(async {
///     loop {
///         coop::consume_budget().await;
///     }
/// });
/// // The loop gives the thread back, so this task gets to abort it.
/// task::yield_now().await;
/// endless.abort();
/// assert!(endless.await.unwrap_err().is_cancelled());
/// # }
/// ```
pub async fn consume_budget() {
    poll_fn(|cx| coop::budgeted(cx, |_| Poll::Ready(()))).await;
}

/// Whether the task can complete another operation without yielding.
pub fn has_budget_remaining() -> bool {
    coop::has_budget()
}

/// Spends one unit of the budget, or yields if there is none, for a future written by hand.
///
/// The unit comes back unless [`RestoreOnPending::made_progress`] is called.
///
/// # Examples
///
/// ```
/// use std::collections::VecDeque;
/// use std::future::poll_fn;
/// use std::task::Poll;
/// use tokaido::task::coop;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let mut queue = VecDeque::from([7]);
/// let next = poll_fn(|cx| {
///     let unit = std::task::ready!(coop::poll_proceed(cx));
///     let item = queue.pop_front();
///     unit.made_progress();
///     Poll::Ready(item)
/// });
/// assert_eq!(next.await, Some(7));
/// # }
/// ```
#[inline]
pub fn poll_proceed(cx: &mut Context<'_>) -> Poll<RestoreOnPending> {
    coop::poll_budget_only(cx)
        .map(|()| RestoreOnPending { before: Cell::new(coop::spend()), not_send: PhantomData })
}

/// Gives back what [`poll_proceed`] has spent when it is dropped.
#[derive(Debug)]
#[must_use]
pub struct RestoreOnPending {
    /// Unlimited if there is nothing to give back.
    before: Cell<Budget>,
    not_send: PhantomData<*mut ()>,
}

impl RestoreOnPending {
    /// Says that the operation has got somewhere, so that the unit stays spent.
    pub fn made_progress(&self) {
        self.before.set(Budget::UNLIMITED);
    }
}

impl Drop for RestoreOnPending {
    fn drop(&mut self) {
        if self.before.get() != Budget::UNLIMITED {
            coop::replace(self.before.get());
        }
    }
}

/// Has a future that knows nothing of the budget spend one unit when it completes.
///
/// Wrap the futures of other crates in it, such as their channels, if a loop may find them ready
/// every time.
///
/// # Examples
///
/// ```
/// use futures::StreamExt;
/// use tokaido::task::coop;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let mut numbers = futures::stream::iter(1..=1000);
/// let mut sum = 0;
/// while let Some(number) = coop::cooperative(numbers.next()).await {
///     sum += number;
/// }
/// assert_eq!(sum, 500_500);
/// # }
/// ```
pub fn cooperative<F: Future>(fut: F) -> Coop<F> {
    Coop { future: fut }
}

pin_project! {
    /// The future that [`cooperative`] returns.
    #[derive(Debug)]
    #[must_use = "futures do nothing unless polled"]
    pub struct Coop<F: Future> {
        #[pin]
        future: F,
    }
}

impl<F: Future> Future for Coop<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let unit = core::task::ready!(poll_proceed(cx));
        let output = core::task::ready!(self.project().future.poll(cx));
        unit.made_progress();
        Poll::Ready(output)
    }
}

/// Frees a future from the budget. It can then starve the other tasks of its thread.
///
/// # Examples
///
/// ```
/// use tokaido::task::coop;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// coop::unconstrained(async {
///     for _ in 0..1000 {
///         coop::consume_budget().await;
///         assert!(coop::has_budget_remaining());
///     }
/// })
/// .await;
/// # }
/// ```
pub fn unconstrained<F>(inner: F) -> Unconstrained<F> {
    Unconstrained { future: inner }
}

pin_project! {
    /// The future that [`unconstrained`] returns.
    #[derive(Debug)]
    #[must_use = "futures do nothing unless polled"]
    pub struct Unconstrained<F> {
        #[pin]
        future: F,
    }
}

impl<F: Future> Future for Unconstrained<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        coop::with_budget(Budget::UNLIMITED, || self.project().future.poll(cx))
    }
}
