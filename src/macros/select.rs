use core::pin::Pin;
use core::task::{Context, Poll, ready};

use crate::engine::{coop, random};

/// Waits on several futures at once, and runs the handler of the first that completes.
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
/// 1. The preconditions are evaluated. A false one disables its branch.
/// 2. Each `future` expression is evaluated, even in a disabled branch, where it is never polled.
/// 3. The enabled futures are polled, all on the current task. One whose output does not match its
///    pattern is disabled, and the wait goes on.
/// 4. At the first match, all the futures are dropped, and then that branch's handler runs. If every
///    branch is disabled, `else` runs.
///
/// There may be 64 branches, and a `#[cfg(…)]` on any of them.
///
/// # Fairness
///
/// Each poll starts at a random branch, so that one which is always ready starves no other in a
/// loop. With `biased;` it starts at the top, and the order is yours to get right. A task that has
/// used up its cooperative budget yields before any branch is polled.
///
/// # Cancel safety
///
/// The futures that lose are dropped wherever they stand. In a loop, use operations whose docs call
/// them cancel safe, such as `recv`, `accept` and `read`. Others, such as `read_exact` and
/// `write_all`, lose their progress: make the future before the loop, [`pin!`](crate::pin) it, and
/// select on `&mut future`. Mind that such a future is not polled while a handler runs, though it
/// keeps any lock that it holds or has queued for.
///
/// # Panics
///
/// If every branch is disabled and there is no `else`.
///
/// # Examples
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

        let first = if BIASED || COUNT == 1 { 0 } else { random::below(COUNT as u32) as usize };
        let mut outcome = Poll::Ready(None);
        for turn in first..first + COUNT {
            let branch = turn % COUNT;
            if self.disabled & 1 << branch != 0 {
                continue;
            }
            match (self.poll_branch)(branch, cx) {
                Poll::Ready(Some(winner)) => return Poll::Ready(Some(winner)),
                Poll::Ready(None) => self.disabled |= 1 << branch,
                Poll::Pending => outcome = Poll::Pending,
            }
        }
        outcome
    }
}
