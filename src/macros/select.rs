use core::pin::Pin;
use core::task::{Context, Poll, ready};

use crate::engine::{chooser, coop, random};

/// Waits for several futures at once, and runs the handler of the first one that completes.
///
/// The other futures are dropped, which cancels them. The value of the `select!` is the value of
/// the handler that ran, so all handlers have the same type. It can be used only in async code.
///
/// # Examples
///
/// ```
/// use tokaido::sync::oneshot;
/// use tokaido::time::{Duration, sleep};
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let (_reply, answer) = oneshot::channel::<u32>();
///
/// let outcome = tokaido::select! {
///     answer = answer => answer.ok(),
///     () = sleep(Duration::from_secs(5)) => None,
/// };
/// assert_eq!(outcome, None);
/// # }
/// ```
///
/// All branches run in the current task. They take turns and never run in parallel, so they can
/// borrow local variables, and a branch that blocks the thread stops the others too. To wait for
/// all of the futures, use [`join!`](crate::join). For a number of futures that is known only at
/// run time, use a [`JoinSet`](crate::task::JoinSet). For a plain time limit,
/// [`timeout`](crate::time::timeout()) is shorter.
///
/// # Syntax
///
/// ```text
/// select! {
///     biased;                                        // optional
///     pattern = future => handler,
///     pattern = future, if precondition => handler,
///     else => handler,                               // optional
/// }
/// ```
///
/// Write each future without `.await`. There may be up to 64 branches, and each may have a
/// `#[cfg(…)]`. The macro goes through these steps:
///
/// 1. It evaluates the preconditions. A false one disables its branch.
/// 2. It evaluates every `future` expression, even that of a disabled branch.
/// 3. It polls the futures of the enabled branches. If one completes with an output that does not
///    match its pattern, the output is dropped, the branch is disabled, and the wait goes on.
/// 4. At the first output that matches, it drops all the futures and runs that branch's handler. If
///    every branch is disabled, it runs the `else` handler.
///
/// A handler is ordinary code of the surrounding function. It may use `.await`, `?`, `break` and
/// `return`, and it may use the variables that the futures had borrowed.
///
/// # Loops and patterns
///
/// A closed channel gives `None` at once, every time. With the pattern `Some(…)`, that disables its
/// branch and the loop goes on with the other channel. `else` runs when both are closed.
///
/// ```
/// use tokaido::sync::mpsc;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (credit, mut credits) = mpsc::unbounded_channel();
/// let (debit, mut debits) = mpsc::unbounded_channel();
/// credit.send(10).unwrap();
/// debit.send(3).unwrap();
/// drop((credit, debit));
///
/// let mut balance = 0;
/// loop {
///     tokaido::select! {
///         Some(amount) = credits.recv() => balance += amount,
///         Some(amount) = debits.recv() => balance -= amount,
///         else => break,
///     }
/// }
/// assert_eq!(balance, 7);
/// # }
/// ```
///
/// `else` does not mean that nothing is ready yet. To look at a channel without waiting, call its
/// `try_recv`.
///
/// # Cancel safety
///
/// In a loop, the futures that lose are dropped in each round, and new ones are made for the next.
/// A future is *cancel safe* if that loses nothing. Look for that heading in a method's
/// documentation. These are the common cases:
///
/// | If this is dropped unfinished | It loses |
/// |---|---|
/// | `recv` of a channel, a socket or a signal; `changed`, `accept`, `tick`, `join_next` | nothing |
/// | `read`, `read_buf`, `next_line`, `write`, `write_all_buf` | nothing |
/// | `&mut` of a `JoinHandle`, a `oneshot::Receiver` or a pinned future | nothing |
/// | `lock`, `acquire`, `reserve`, `notified` | its place in the queue of waiters |
/// | `sleep` | the time that it has waited |
/// | `timeout` | the same, and whatever the future inside it loses |
/// | `mpsc::Sender::send` | the message. Wait with `reserve` instead |
/// | `read_exact`, `read_line`, `read_to_string`, `write_all` | the count of bytes that it has moved, so the stream cannot be resumed |
///
/// To judge an `async fn` of your own, imagine that it stops for good at each of its `.await`s. If
/// it would then hold data that it has taken from somewhere, it is not cancel safe.
///
/// # Keeping a future between rounds
///
/// Make the future before the loop, pin it, and select on `&mut future`. Only the reference is then
/// dropped in each round. This makes any future safe to use in the loop.
///
/// ```
/// use std::pin::pin;
/// use tokaido::time::{Duration, interval, sleep};
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let mut download = pin!(async {
///     sleep(Duration::from_millis(2500)).await;
///     "finished"
/// });
/// let mut progress = interval(Duration::from_secs(1));
/// let mut reports = 0;
///
/// let result = loop {
///     tokaido::select! {
///         result = &mut download => break result,
///         _ = progress.tick() => reports += 1,
///     }
/// };
/// assert_eq!((result, reports), ("finished", 3));
/// # }
/// ```
///
/// # Preconditions
///
/// Most futures panic if they are polled again after they have completed. If the loop goes on after
/// a kept future has won, disable its branch with a precondition.
///
/// ```
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let mut name = tokaido::spawn(async { "ada" });
/// let mut visits = tokaido::spawn(async { 3 });
/// let (mut got_name, mut got_visits) = (None, None);
///
/// loop {
///     tokaido::select! {
///         result = &mut name, if got_name.is_none() => got_name = Some(result.unwrap()),
///         result = &mut visits, if got_visits.is_none() => got_visits = Some(result.unwrap()),
///         else => break,
///     }
/// }
/// assert_eq!((got_name, got_visits), (Some("ada"), Some(3)));
/// # }
/// ```
///
/// A precondition is evaluated once, before the wait. It does not keep the `future` expression from
/// being evaluated, so `sleep_until(deadline.unwrap()), if deadline.is_some()` panics on `None`.
/// Put such an expression in an async block, which does nothing until it is polled:
///
/// ```
/// use tokaido::time::{Duration, Instant, sleep, sleep_until};
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let deadline: Option<Instant> = None;
///
/// let timed_out = tokaido::select! {
///     () = async { sleep_until(deadline.unwrap()).await }, if deadline.is_some() => true,
///     () = sleep(Duration::from_secs(1)) => false,
/// };
/// assert!(!timed_out);
/// # }
/// ```
///
/// # Fairness
///
/// Each poll starts at a random branch, so a branch that is always ready does not starve the others
/// in a loop. After `biased;`, each poll goes from top to bottom. Put the rare and urgent branches
/// first, since a busy branch keeps those below it from being polled.
///
/// ```
/// use tokaido::sync::{mpsc, oneshot};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (jobs, mut queue) = mpsc::unbounded_channel();
/// let (stop, mut stopped) = oneshot::channel();
/// jobs.send("a job").unwrap();
/// stop.send(()).unwrap();
///
/// let next = tokaido::select! {
///     biased;
///     _ = &mut stopped => None,
///     job = queue.recv() => job,
/// };
/// assert_eq!(next, None);
/// # }
/// ```
///
/// A task that has used up its [cooperative budget](crate::task::coop) yields before any branch is
/// polled.
///
/// # Common mistakes
///
/// - **A `sleep` that is made inside the loop starts again in each round.** It never ends while
///   another branch is busy. For a deadline, use `sleep_until` or keep the sleep between rounds.
///   For periodic work, use an [`Interval`](crate::time::Interval).
/// - **No branch is polled while a handler runs.** A handler that awaits something slow delays all
///   the others, including the one that listens for shutdown. Spawn the slow work.
/// - **A kept future keeps its locks, and its place in a lock's queue.** If a handler waits for the
///   same lock, the task deadlocks, because the kept future is not polled meanwhile. Spawn that
///   future as a task, and select on its handle.
/// - **A pattern such as `Ok(value)` discards errors silently.** Bind the whole result, and match
///   on it in the handler.
/// - **A `JoinHandle` that loses does not stop its task.** Call
///   [`abort`](crate::task::JoinHandle::abort) if the task should end.
///
/// # Panics
///
/// Panics if every branch is disabled and there is no `else`.
#[macro_export]
#[cfg_attr(docsrs, doc(cfg(any(feature = "macros", feature = "portable"))))]
macro_rules! select {
    ($(biased;)?) => {
        $crate::__private::compile_error!("select! requires at least one branch")
    };
    (biased; $($branches:tt)*) => {
        $crate::__select!(@start true $($branches)*)
    };
    ($($branches:tt)*) => {
        $crate::__select!(@start false $($branches)*)
    };
}

/// The steps of `select!`.
///
/// `@parse` takes one branch at a time from the input, and gives it the next free index and variant
/// name. A comma after a branch is left for the next step, since a block needs none.
#[doc(hidden)]
#[macro_export]
macro_rules! __select {
    (@start $biased:tt $($input:tt)*) => {
        $crate::__select!(@parse $biased [] [
            0 B0 1 B1 2 B2 3 B3 4 B4 5 B5 6 B6 7 B7 8 B8 9 B9 10 B10 11 B11 12 B12 13 B13 14 B14
            15 B15 16 B16 17 B17 18 B18 19 B19 20 B20 21 B21 22 B22 23 B23 24 B24 25 B25 26 B26
            27 B27 28 B28 29 B29 30 B30 31 B31 32 B32 33 B33 34 B34 35 B35 36 B36 37 B37 38 B38
            39 B39 40 B40 41 B41 42 B42 43 B43 44 B44 45 B45 46 B46 47 B47 48 B48 49 B49 50 B50
            51 B51 52 B52 53 B53 54 B54 55 B55 56 B56 57 B57 58 B58 59 B59 60 B60 61 B61 62 B62
            63 B63
        ] $($input)*)
    };

    (@parse $biased:tt $parsed:tt $free:tt $(,)?) => {
        $crate::__select!(@expand $biased $parsed $crate::__private::panic!(
            "all branches are disabled and there is no else branch"
        ))
    };
    (@parse $biased:tt $parsed:tt $free:tt $(,)? else => $otherwise:expr $(,)?) => {
        $crate::__select!(@expand $biased $parsed $otherwise)
    };
    (@parse $biased:tt $parsed:tt $free:tt $(,)? else $($rest:tt)*) => {
        $crate::__private::compile_error!("`else => handler` must be the last branch of `select!`")
    };
    (@parse $biased:tt $parsed:tt $free:tt $(,)? biased; $($rest:tt)*) => {
        $crate::__private::compile_error!("`biased;` must come first in `select!`")
    };
    (@parse $biased:tt $parsed:tt $free:tt $(,)? #[cfg($($predicate:tt)*)] $($rest:tt)*) => {{
        #[cfg($($predicate)*)]
        { $crate::__select!(@parse $biased $parsed $free $($rest)*) }
        #[cfg(not($($predicate)*))]
        { $crate::__select!(@skip $biased $parsed $free $($rest)*) }
    }};
    (
        @parse $biased:tt [$($parsed:tt)*] [$index:tt $variant:tt $($free:tt)*] $(,)?
        $pattern:pat = $future:expr $(, if $condition:expr)? => $handler:block $($rest:tt)*
    ) => {
        $crate::__select!(
            @parse $biased
            [$($parsed)* ($index $variant $pattern = $future $(, if $condition)? => $handler)]
            [$($free)*] $($rest)*
        )
    };
    (
        @parse $biased:tt [$($parsed:tt)*] [$index:tt $variant:tt $($free:tt)*] $(,)?
        $pattern:pat = $future:expr $(, if $condition:expr)? => $handler:expr $(, $($rest:tt)*)?
    ) => {
        $crate::__select!(
            @parse $biased
            [$($parsed)* ($index $variant $pattern = $future $(, if $condition)? => $handler)]
            [$($free)*] $(, $($rest)*)?
        )
    };
    (@parse $biased:tt $parsed:tt [] $($rest:tt)*) => {
        $crate::__private::compile_error!("`select!` takes at most 64 branches")
    };

    (
        @skip $biased:tt $parsed:tt $free:tt $(#[cfg $predicate:tt])*
        $pattern:pat = $future:expr $(, if $condition:expr)? => $handler:block $($rest:tt)*
    ) => {
        $crate::__select!(@parse $biased $parsed $free $($rest)*)
    };
    (
        @skip $biased:tt $parsed:tt $free:tt $(#[cfg $predicate:tt])*
        $pattern:pat = $future:expr $(, if $condition:expr)? => $handler:expr $(, $($rest:tt)*)?
    ) => {
        $crate::__select!(@parse $biased $parsed $free $(, $($rest)*)?)
    };

    (@expand $biased:tt [] $otherwise:expr) => {{ $otherwise }};
    (
        @expand $biased:tt
        [$(($index:tt $variant:tt $pattern:pat = $future:expr $(, if $condition:expr)? => $handler:expr))+]
        $otherwise:expr
    ) => {{
        enum __Winner<$($variant),+> {
            $($variant($variant)),+
        }

        // The futures end with this block, so that a handler may use what they borrowed.
        #[allow(unused_mut)]
        let mut winner = {
            let disabled = 0_u64;
            $($(
                let disabled =
                    if $crate::__private::Not::not($condition) { disabled | 1_u64 << $index } else { disabled };
            )?)+

            // A tuple in a `let` keeps the temporary of a `&mut make_future()` alive.
            let futures = ($($future,)+);
            let mut futures = ($($crate::__private::IntoFuture::into_future(futures.$index),)+);
            let futures = &mut futures;

            $crate::__private::Select::<_, { <[u8]>::len(&[$($index),+]) }, $biased>::new(
                disabled,
                move |branch, cx| match branch {
                    $($index => {
                        // SAFETY: the tuple is shadowed, so it stays in place until it is dropped.
                        let future = unsafe { $crate::__private::Pin::new_unchecked(&mut futures.$index) };
                        #[allow(unused_mut, unused_variables, unreachable_code, unreachable_patterns)]
                        {
                            let mut output = $crate::__private::ready!($crate::__private::Future::poll(future, cx));
                            // Nothing moves into a pattern until its guard holds, and this one never
                            // does. So any pattern can be tried without consuming the output.
                            let mut matches = false;
                            match output {
                                $pattern if { matches = true; false } => $crate::__private::unreachable!(),
                                _ => $crate::__private::Poll::Ready(matches.then_some(__Winner::$variant(output))),
                            }
                        }
                    })+
                    _ => $crate::__private::unreachable!(),
                },
            )
            .await
        };

        match winner {
            $($crate::__private::Some(__Winner::$variant($pattern)) => $handler,)+
            $crate::__private::None => $otherwise,
            #[allow(unreachable_patterns)]
            _ => $crate::__private::unreachable!(),
        }
    }};

    ($($malformed:tt)*) => {
        $crate::__private::compile_error!(
            "a branch of `select!` is `pattern = future => handler,` \
             or `pattern = future, if condition => handler,`"
        )
    };
}

/// Polls the `COUNT` branches of a `select!`, until one wins or all are disabled.
#[derive(Debug)]
pub struct Select<F, const COUNT: usize, const BIASED: bool> {
    /// One bit for each branch.
    disabled: u64,
    poll_branch: F,
}

impl<F, const COUNT: usize, const BIASED: bool> Select<F, COUNT, BIASED> {
    /// `poll_branch` takes a branch's index, and gives `None` for an output that does not match.
    #[inline]
    pub fn new<W>(disabled: u64, poll_branch: F) -> Self
    where
        F: FnMut(usize, &mut Context<'_>) -> Poll<Option<W>>,
    {
        Self { disabled, poll_branch }
    }
}

impl<F, W, const COUNT: usize, const BIASED: bool> Future for Select<F, COUNT, BIASED>
where
    F: FnMut(usize, &mut Context<'_>) -> Poll<Option<W>> + Unpin,
{
    type Output = Option<W>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<W>> {
        // Without budget, a branch that ignores it would beat all those that respect it.
        ready!(coop::poll_budget_only(cx));

        let draw = |count| chooser::first_branch(random::below(count), count) as usize;
        let first = if BIASED || COUNT == 1 { 0 } else { draw(COUNT as u32) };
        let mut outcome = Poll::Ready(None);
        for turn in first..first + COUNT {
            let branch = turn % COUNT;
            if self.disabled & 1 << branch != 0 {
                continue;
            }
            match (self.poll_branch)(branch, cx) {
                Poll::Ready(Some(winner)) => return Poll::Ready(Some(winner)),
                Poll::Ready(None) => self.disabled |= 1 << branch,
                Poll::Pending if chooser::has_stopped(cx) => return Poll::Pending,
                Poll::Pending => outcome = Poll::Pending,
            }
        }
        outcome
    }
}
