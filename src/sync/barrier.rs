//! Gathering a fixed number of tasks.

use core::{fmt, future};

use super::budgeted::budgeted;
use super::wait_list::WaitList;
use crate::options::instrument;

/// Holds tasks back until a set number have arrived, and then lets them all go. It can be reused.
///
/// If one task of the group panics or is cancelled before it arrives, the others wait forever.
///
/// ```
/// use tokaido::sync::Barrier;
///
/// # #[tokaido::main(flavor = "current_thread")] async fn main() {
/// let start = Barrier::new(2);
/// let (one, other) = tokaido::join!(start.wait(), start.wait());
/// assert_ne!(one.is_leader(), other.is_leader());
/// # }
/// ```
pub struct Barrier {
    size: usize,
    /// A waiter's request is the round in which it arrived.
    list: WaitList<Round, u64>,
    trace: instrument::Barrier,
}

struct Round {
    number: u64,
    arrived: usize,
}

impl Barrier {
    /// Makes a barrier for groups of `n` tasks. With 0 or 1, nobody waits.
    #[track_caller]
    pub fn new(n: usize) -> Self {
        let (size, list) = (n.max(1), WaitList::new(Round { number: 0, arrived: 0 }));
        Self { size, list, trace: instrument::Barrier::new(size) }
    }

    /// Waits until the group is complete. One of its members is told that it is the leader.
    ///
    /// # Cancel safety
    ///
    /// This method is not cancel safe: a call that has been polled counts as arrived, even if it is
    /// dropped.
    ///
    /// # Examples
    ///
    /// No task starts its second phase until all have finished the first:
    ///
    /// ```
    /// use std::sync::Arc;
    /// use tokaido::sync::{Barrier, Mutex};
    /// use tokaido::task::JoinSet;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let barrier = Arc::new(Barrier::new(3));
    /// let log = Arc::new(Mutex::new(Vec::new()));
    /// let mut tasks = JoinSet::new();
    /// for _ in 0..3 {
    ///     let (barrier, log) = (barrier.clone(), log.clone());
    ///     tasks.spawn(async move {
    ///         log.lock().await.push("load");
    ///         barrier.wait().await;
    ///         log.lock().await.push("serve");
    ///     });
    /// }
    /// tasks.join_all().await;
    /// assert_eq!(*log.lock().await, ["load", "load", "load", "serve", "serve", "serve"]);
    /// # }
    /// ```
    pub async fn wait(&self) -> BarrierWaitResult {
        let arrive = |round: &mut Round| {
            round.arrived += 1;
            if round.arrived < self.size {
                return Some(round.number);
            }
            *round = Round { number: round.number + 1, arrived: 0 };
            None
        };
        if self.trace.wait(self.list.wait_if("a `Barrier`", arrive)).await {
            return budgeted(future::ready(BarrierWaitResult(false))).await;
        }
        self.list.serve(|locked| locked.wake_while(|round, arrival| *arrival < round.number));
        self.trace.released(self.size);
        BarrierWaitResult(true)
    }
}

impl fmt::Debug for Barrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arrived = self.list.with(|round, _| round.arrived);
        f.debug_struct("Barrier").field("n", &self.size).field("arrived", &arrived).finish()
    }
}

/// What [`Barrier::wait`] returns.
#[derive(Debug, Clone)]
pub struct BarrierWaitResult(bool);

impl BarrierWaitResult {
    /// True for exactly one task of each group.
    pub fn is_leader(&self) -> bool {
        self.0
    }
}
