use core::pin::Pin;
use core::task::{Context, Poll, ready};

use pin_project_lite::pin_project;

/// Waits for all of several futures, and returns a tuple of their outputs.
///
/// The futures run in the current task, so they may borrow local variables and need not be `Send`.
/// They take turns and never run in parallel: [`spawn`](crate::spawn) them for that. An `Err` is an
/// output like any other. To stop at the first error, use [`try_join!`](crate::try_join).
///
/// Each poll starts one future further on, so that none can use up the cooperative budget of the
/// others every time. After `biased;`, each poll goes in the written order.
///
/// ```
/// # futures::executor::block_on(async {
/// let (user, visits) = tokaido::join!(async { "ada" }, async { 3 });
/// assert_eq!((user, visits), ("ada", 3));
/// # });
/// ```
///
/// The waits overlap. Write the futures without `.await`, and put none after the macro either.
///
/// ```
/// use tokaido::time::{Duration, Instant, sleep};
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let start = Instant::now();
/// tokaido::join!(sleep(Duration::from_secs(2)), sleep(Duration::from_secs(3)));
/// assert_eq!(start.elapsed().as_secs(), 3);
/// # }
/// ```
#[macro_export]
#[cfg_attr(docsrs, doc(cfg(any(feature = "macros", feature = "portable"))))]
macro_rules! join {
    ($(biased;)?) => {
        async {}.await
    };
    (biased; $($future:expr),+ $(,)?) => {
        $crate::__join!(join InOrder [] (0_usize) $($future,)+)
    };
    ($($future:expr),+ $(,)?) => {
        $crate::__join!(join Rotating [] (0_usize) $($future,)+)
    };
}

/// Waits for several fallible futures, and returns a tuple of their values or the first error.
///
/// At an error the other futures are dropped. All of them must have the same error type, so convert
/// with `map_err` where they differ. They are polled as by [`join!`](crate::join), and `biased;`
/// means the same.
///
/// ```
/// # futures::executor::block_on(async {
/// let never = std::future::pending::<Result<u8, &str>>();
/// let refused = async { Err::<u8, _>("refused") };
/// assert_eq!(tokaido::try_join!(never, refused), Err("refused"));
/// # });
/// ```
///
/// A `JoinHandle` fails only if its task panics or is cancelled, so the macro does not see an `Err`
/// that the task returns. Unwrap the outer result first. The other tasks run on after an error,
/// because dropping a handle does not stop its task.
///
/// ```
/// use std::future::pending;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let endless = tokaido::spawn(pending::<Result<u8, &str>>());
/// let refused = tokaido::spawn(async { Err::<u8, _>("refused") });
///
/// let both = tokaido::try_join!(
///     async { endless.await.expect("the task panicked") },
///     async { refused.await.expect("the task panicked") },
/// );
/// assert_eq!(both, Err("refused"));
/// # }
/// ```
#[macro_export]
#[cfg_attr(docsrs, doc(cfg(any(feature = "macros", feature = "portable"))))]
macro_rules! try_join {
    ($(biased;)?) => {
        async { $crate::__private::Ok(()) }.await
    };
    (biased; $($future:expr),+ $(,)?) => {
        $crate::__join!(try_join InOrder [] (0_usize) $($future,)+)
    };
    ($($future:expr),+ $(,)?) => {
        $crate::__join!(try_join Rotating [] (0_usize) $($future,)+)
    };
}

/// The steps of `join!` and `try_join!`.
#[doc(hidden)]
#[macro_export]
macro_rules! __join {
    // Gives the next future an index and a variable. Hygiene makes each `slot` a different one.
    ($kind:ident $order:ident [$($named:tt)*] ($($index:tt)*) $future:expr, $($rest:tt)*) => {
        $crate::__join!($kind $order [$($named)* (slot ($($index)*) $future)] ($($index)* + 1) $($rest)*)
    };
    ($kind:ident $order:ident [$(($slot:ident $index:tt $future:expr))+] $count:tt) => {{
        let mut slots = ($($crate::__private::Slot::new($future),)+);
        let slots = &mut slots;
        let mut order = $crate::__private::$order::START;

        $crate::__private::poll_fn(move |cx| {
            let ($($slot,)+) = &mut *slots;
            $(
                // SAFETY: the tuple is shadowed, so it stays in place until it is dropped.
                let mut $slot = unsafe { $crate::__private::Pin::new_unchecked($slot) };
            )+

            let mut all_done = true;
            for index in order.next_round($count) {
                $(if index == $index {
                    all_done &= $crate::__join!(@poll $kind $slot cx);
                })+
            }
            if !all_done {
                return $crate::__private::Poll::Pending;
            }
            #[allow(unreachable_code)]
            $crate::__private::Poll::Ready($crate::__join!(@outputs $kind $($slot)+))
        })
        .await
    }};

    (@poll join $slot:ident $cx:ident) => {
        $slot.as_mut().advance($cx).is_ready()
    };
    (@poll try_join $slot:ident $cx:ident) => {
        match $slot.as_mut().try_advance($cx) {
            $crate::__private::Poll::Ready($crate::__private::Err(error)) => {
                return $crate::__private::Poll::Ready($crate::__private::Err(error));
            }
            poll => poll.is_ready(),
        }
    };

    (@outputs join $($slot:ident)+) => {
        ($($slot.take(),)+)
    };
    (@outputs try_join $($slot:ident)+) => {
        $crate::__private::Ok(($($slot.take_ok(),)+))
    };
}

/// The order of a biased join.
#[derive(Debug)]
pub struct InOrder;

impl InOrder {
    /// The order before the first poll.
    pub const START: Self = Self;

    /// The indexes of the futures, in the order in which to poll them now.
    #[inline]
    pub fn next_round(&mut self, count: usize) -> impl Iterator<Item = usize> + use<> {
        0..count
    }
}

/// The order of a fair join: each round starts one future further on.
#[derive(Debug)]
pub struct Rotating {
    first: usize,
}

impl Rotating {
    /// The order before the first poll.
    pub const START: Self = Self { first: 0 };

    /// The indexes of the futures, in the order in which to poll them now.
    #[inline]
    pub fn next_round(&mut self, count: usize) -> impl Iterator<Item = usize> + use<> {
        let first = self.first;
        self.first = (first + 1) % count;
        (first..count).chain(0..first)
    }
}

pin_project! {
    /// One future of a join, and then its output.
    #[project = SlotProjection]
    #[project_replace = SlotContents]
    // A tag of its own: in a niche, reading it would touch memory that the future has borrowed.
    #[repr(u8)]
    #[allow(missing_debug_implementations, missing_docs)]
    pub enum Slot<F: Future> {
        Running { #[pin] future: F },
        Done { output: F::Output },
        Taken,
    }
}

impl<F: Future> Slot<F> {
    /// Holds a future that has yet to complete.
    #[inline]
    pub fn new(future: impl IntoFuture<IntoFuture = F>) -> Self {
        Self::Running { future: future.into_future() }
    }

    /// Polls the future unless it has completed. It is dropped as soon as it has.
    #[inline]
    pub fn advance(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        if let SlotProjection::Running { future } = self.as_mut().project() {
            if crate::engine::chooser::has_stopped(cx) {
                return Poll::Pending;
            }
            let output = ready!(future.poll(cx));
            self.set(Self::Done { output });
        }
        Poll::Ready(())
    }

    /// Takes the output of the completed future.
    #[inline]
    pub fn take(self: Pin<&mut Self>) -> F::Output {
        match self.project_replace(Self::Taken) {
            SlotContents::Done { output } => output,
            _ => unreachable!("an output is taken once, after its future has completed"),
        }
    }
}

impl<T, E, F: Future<Output = Result<T, E>>> Slot<F> {
    /// As `advance`, but hands an error over at once.
    #[inline]
    pub fn try_advance(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), E>> {
        ready!(self.as_mut().advance(cx));
        let failed = matches!(*self, Self::Done { output: Err(_) });
        Poll::Ready(if failed { self.take().map(drop) } else { Ok(()) })
    }

    /// Takes the value of the future that `try_advance` found to have succeeded.
    #[inline]
    pub fn take_ok(self: Pin<&mut Self>) -> T {
        self.take().unwrap_or_else(|_| unreachable!("an error ends the join at once"))
    }
}
