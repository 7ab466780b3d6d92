//! A set of tasks whose results come out in the order of completion.

// Each task's handle sits in a numbered slot, and is polled with that slot's waker, which queues
// the number. So a completion costs the same however many tasks there are. Slots and their wakers
// are reused; a late wake of a reused slot only causes a needless poll.

#[cfg(all(tokio_unstable, feature = "std"))]
mod builder;

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::task::Wake;
use alloc::vec::Vec;
use core::future::poll_fn;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use core::task::{Context, Poll, Waker};
use core::{fmt, mem};

#[cfg(all(tokio_unstable, feature = "std"))]
pub use self::builder::Builder;
use crate::engine::coop;
use crate::engine::spawn::boxed_if_large;
#[cfg(feature = "std")]
use crate::runtime::Handle;
use crate::sys::panic::contain;
use crate::sys::sync::Lock;
use crate::task::{AbortHandle, Id, JoinError, JoinHandle, LocalSet};

/// A set with no more slots than this never shrinks.
const KEPT_SLOTS: usize = 64;

/// A set of tasks, which are joined in the order in which they complete.
///
/// Dropping the set aborts its tasks. A task that has finished stays in the set until it is joined,
/// so a server that only ever adds tasks leaks memory: call [`join_next`](Self::join_next) or
/// [`try_join_next`](Self::try_join_next) in its loop.
///
/// ```
/// use tokaido::task::JoinSet;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let mut squares = JoinSet::new();
/// for n in 1..=3 {
///     squares.spawn(async move { n * n });
/// }
///
/// let mut sum = 0;
/// while let Some(square) = squares.join_next().await {
///     sum += square.unwrap();
/// }
/// assert_eq!(sum, 14);
/// # }
/// ```
pub struct JoinSet<T> {
    slots: Vec<Slot<T>>,
    vacant: Vec<usize>,
    /// Woken slots that have been fetched from the inbox, oldest first.
    fetched: VecDeque<usize>,
    inbox: Arc<Lock<Inbox>>,
}

struct Slot<T> {
    /// `waker` is made of this.
    numbered: Arc<SlotWaker>,
    waker: Waker,
    member: Option<Member<T>>,
}

enum Member<T> {
    Running(JoinHandle<T>),
    /// The task was over before it joined the set. The lock makes the set `Sync` for any `Send`
    /// output.
    Finished(Box<Lock<Option<Joined<T>>>>),
}

type Joined<T> = Result<(Id, T), JoinError>;

#[derive(Default)]
struct Inbox {
    woken: VecDeque<usize>,
    joiner: Option<Waker>,
}

struct SlotWaker {
    /// Read and written under the inbox's lock.
    slot: AtomicUsize,
    inbox: Arc<Lock<Inbox>>,
}

impl Wake for SlotWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let joiner = self.inbox.with(|inbox| {
            inbox.woken.push_back(self.slot.load(Relaxed));
            inbox.joiner.take()
        });
        if let Some(joiner) = joiner {
            // The task that calls this trusts it not to panic.
            contain(|| joiner.wake());
        }
    }
}

impl<T> Slot<T> {
    /// Takes the result if there is one. If not, the slot will be woken. Spends no budget.
    fn try_take(&mut self) -> Option<Joined<T>> {
        let joined = match self.member.as_mut()? {
            Member::Finished(joined) => joined.with(Option::take)?,
            Member::Running(task) => {
                let Poll::Ready(result) = task.poll_with_trusted(&self.waker) else { return None };
                result.map(|output| (task.id(), output))
            }
        };
        self.member = None;
        Some(joined)
    }
}

impl<T> JoinSet<T> {
    /// Makes an empty set.
    pub fn new() -> Self {
        Self {
            slots: Vec::new(),
            vacant: Vec::new(),
            fetched: VecDeque::new(),
            inbox: Arc::default(),
        }
    }

    /// How many tasks have yet to be joined, finished or not.
    pub fn len(&self) -> usize {
        self.slots.len() - self.vacant.len()
    }

    /// Whether there is no task to join.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn abort_members(&self) {
        for slot in &self.slots {
            if let Some(Member::Running(task)) = &slot.member {
                task.abort();
            }
        }
    }

    /// Gives back the slots that are vacant after a peak, and numbers the others afresh.
    #[cold]
    fn shrink(&mut self) {
        let mut next = 0..;
        let numbers: Vec<_> =
            self.slots.iter().map(|it| it.member.as_ref().and_then(|_| next.next())).collect();
        let renumber = |woken: &VecDeque<usize>| -> VecDeque<usize> {
            woken.iter().filter_map(|&old| *numbers.get(old)?).collect()
        };
        self.inbox.with(|inbox| {
            for (slot, number) in self.slots.iter().zip(&numbers) {
                slot.numbered.slot.store(number.unwrap_or(usize::MAX), Relaxed);
            }
            inbox.woken = renumber(&inbox.woken);
        });
        (self.fetched, self.vacant) = (renumber(&self.fetched), Vec::new());
        self.slots.retain(|slot| slot.member.is_some());
        self.slots.shrink_to_fit();
    }

    /// Drops every slot, which detaches its task.
    fn clear(&mut self) {
        self.vacant = Vec::new();
        self.fetched = VecDeque::new();
        // As with a handle, a panic in the destructor of an output that nobody wanted stops here.
        for slot in mem::take(&mut self.slots) {
            contain(|| drop(slot));
        }
        drop(self.inbox.with(mem::take));
    }
}

impl<T: 'static> JoinSet<T> {
    /// Spawns a task as [`spawn`](crate::task::spawn) does, and adds it to the set.
    ///
    /// The task starts at once, and does not wait to be joined.
    ///
    /// # Examples
    ///
    /// This runs at most two tasks at a time:
    ///
    /// ```
    /// use tokaido::task::JoinSet;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let mut running = JoinSet::new();
    /// let mut sum = 0;
    /// for number in 1..=5 {
    ///     if running.len() == 2 {
    ///         sum += running.join_next().await.unwrap().unwrap();
    ///     }
    ///     running.spawn(async move { number * 10 });
    /// }
    /// sum += running.join_all().await.iter().sum::<i32>();
    /// assert_eq!(sum, 150);
    /// # }
    /// ```
    #[track_caller]
    pub fn spawn<F>(&mut self, task: F) -> AbortHandle
    where
        F: Future<Output = T> + Send + 'static,
        T: Send,
    {
        self.insert(boxed_if_large!(task: F, pin, crate::task::spawn(task)))
    }

    fn insert(&mut self, task: JoinHandle<T>) -> AbortHandle {
        let abort_handle = task.abort_handle();
        let number = self.vacant.pop().unwrap_or_else(|| {
            let slot = self.slots.len();
            let numbered =
                Arc::new(SlotWaker { slot: slot.into(), inbox: Arc::clone(&self.inbox) });
            self.slots.push(Slot { waker: Arc::clone(&numbered).into(), numbered, member: None });
            slot
        });
        let slot = &mut self.slots[number];
        slot.member = Some(Member::Running(task));
        if let Some(joined) = slot.try_take() {
            slot.member = Some(Member::Finished(Box::new(Lock::new(Some(joined)))));
            slot.waker.wake_by_ref();
        }
        abort_handle
    }

    /// Waits for any task to complete, and gives its result. `None` means that the set is empty.
    ///
    /// An empty set gives `None` at once. In a `select!` loop, match on `Some(result)`, or the loop
    /// spins while the set is empty.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe: if the future is dropped, no task has left the set.
    ///
    /// # Examples
    ///
    /// This takes the first answer, and cancels the other tasks by dropping the set:
    ///
    /// ```
    /// use tokaido::task::JoinSet;
    /// use tokaido::time::{Duration, sleep};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let mut mirrors = JoinSet::new();
    /// for (name, delay) in [("far", 90), ("near", 10)] {
    ///     mirrors.spawn(async move {
    ///         sleep(Duration::from_millis(delay)).await;
    ///         name
    ///     });
    /// }
    /// assert_eq!(mirrors.join_next().await.unwrap().unwrap(), "near");
    /// drop(mirrors);
    /// # }
    /// ```
    pub async fn join_next(&mut self) -> Option<Result<T, JoinError>> {
        poll_fn(|cx| self.poll_join_next(cx)).await
    }

    /// As [`join_next`](Self::join_next), with the task's id. An error carries the id itself.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe: if the future is dropped, no task has left the set.
    ///
    /// # Examples
    ///
    /// The id tells which task has failed:
    ///
    /// ```
    /// use std::collections::HashMap;
    /// use std::future::pending;
    /// use tokaido::task::JoinSet;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let mut set = JoinSet::new();
    /// let indexer = set.spawn(pending::<()>());
    /// let names = HashMap::from([(indexer.id(), "indexer")]);
    /// indexer.abort();
    ///
    /// let error = set.join_next_with_id().await.unwrap().unwrap_err();
    /// assert_eq!(names[&error.id()], "indexer");
    /// # }
    /// ```
    pub async fn join_next_with_id(&mut self) -> Option<Result<(Id, T), JoinError>> {
        poll_fn(|cx| self.poll_join_next_with_id(cx)).await
    }

    /// Gives the result of a task that has completed, if any has.
    ///
    /// `None` does not mean that the set is empty.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::task::JoinSet;
    /// use tokaido::time::{Duration, sleep};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let mut set = JoinSet::new();
    /// set.spawn(sleep(Duration::from_secs(1)));
    /// assert!(set.try_join_next().is_none());
    ///
    /// sleep(Duration::from_secs(2)).await;
    /// assert!(set.try_join_next().is_some());
    /// # }
    /// ```
    pub fn try_join_next(&mut self) -> Option<Result<T, JoinError>> {
        self.try_join_next_with_id().map(without_id)
    }

    /// As [`try_join_next`](Self::try_join_next), with the task's id.
    pub fn try_join_next_with_id(&mut self) -> Option<Result<(Id, T), JoinError>> {
        self.take_completed(None)
    }

    /// Polls for [`join_next`](Self::join_next). Only the waker of the latest call is woken.
    pub fn poll_join_next(&mut self, cx: &mut Context<'_>) -> Poll<Option<Result<T, JoinError>>> {
        self.poll_join_next_with_id(cx).map(|joined| joined.map(without_id))
    }

    /// Polls for [`join_next_with_id`](Self::join_next_with_id). Only the waker of the latest call
    /// is woken.
    pub fn poll_join_next_with_id(
        &mut self,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<(Id, T), JoinError>>> {
        if self.is_empty() {
            return Poll::Ready(None);
        }
        coop::awaiting(coop::Awaited::JoinSet, cx, |cx| {
            match self.take_completed(Some(cx.waker())) {
                None => Poll::Pending,
                joined => Poll::Ready(joined),
            }
        })
    }

    /// Removes the task that completed first. If none has, the next to do so wakes `joiner`.
    fn take_completed(&mut self, joiner: Option<&Waker>) -> Option<Joined<T>> {
        loop {
            if self.fetched.is_empty() {
                self.fetch(joiner);
            }
            let number = self.fetched.pop_front()?;
            let Some(joined) = self.slots.get_mut(number).and_then(Slot::try_take) else {
                continue;
            };
            self.vacant.push(number);
            if self.slots.len() > KEPT_SLOTS.max(self.len() * 8) {
                self.shrink();
            }
            return Some(joined);
        }
    }

    /// Takes all of the inbox at once, or leaves `joiner` there if it is empty.
    fn fetch(&mut self, joiner: Option<&Waker>) {
        // Cloned before the lock is taken, and whichever is left over is dropped after.
        let mut waker = joiner.cloned();
        self.inbox.with(|inbox| {
            if !inbox.woken.is_empty() {
                mem::swap(&mut inbox.woken, &mut self.fetched);
            } else if waker.is_some() {
                mem::swap(&mut inbox.joiner, &mut waker);
            }
        });
    }

    /// Waits for all the tasks, and gives their outputs in the order of completion.
    ///
    /// # Panics
    ///
    /// Panics if a task panics or is cancelled. The other tasks are then aborted.
    ///
    /// # Cancel safety
    ///
    /// This method is not cancel safe: dropping the future aborts the tasks, and loses the outputs
    /// so far.
    ///
    /// # Examples
    ///
    /// To get the order of spawning back, have each task return its index:
    ///
    /// ```
    /// use tokaido::task::JoinSet;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let words = ["post", "station"].into_iter().enumerate();
    /// let set: JoinSet<_> = words.map(|(i, word)| async move { (i, word.len()) }).collect();
    ///
    /// let mut lengths = set.join_all().await;
    /// lengths.sort();
    /// assert_eq!(lengths, [(0, 4), (1, 7)]);
    /// # }
    /// ```
    pub async fn join_all(mut self) -> Vec<T> {
        let mut outputs = Vec::with_capacity(self.len());
        while let Some(result) = self.join_next().await {
            outputs.push(result.unwrap_or_else(|error| propagate(error)));
        }
        outputs
    }

    /// Aborts all the tasks, and waits until they have ended. Their results and panics are ignored.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::mpsc;
    /// use tokaido::task::JoinSet;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let (sender, mut receiver) = mpsc::channel::<()>(1);
    /// let mut set = JoinSet::new();
    /// set.spawn(async move { receiver.recv().await });
    ///
    /// set.shutdown().await;
    /// assert!(sender.is_closed()); // The task has dropped all that it held.
    /// # }
    /// ```
    pub async fn shutdown(&mut self) {
        self.abort_members();
        while self.join_next().await.is_some() {}
    }

    /// Aborts all the tasks. They stay in the set until they are joined.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::future::pending;
    /// use tokaido::task::JoinSet;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let mut set = JoinSet::new();
    /// set.spawn(pending::<()>());
    /// set.abort_all();
    ///
    /// assert_eq!(set.len(), 1);
    /// assert!(set.join_next().await.unwrap().unwrap_err().is_cancelled());
    /// # }
    /// ```
    pub fn abort_all(&mut self) {
        self.abort_members();
    }

    /// Empties the set, and lets its tasks run on.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::oneshot;
    /// use tokaido::task::JoinSet;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let (done, finished) = oneshot::channel();
    /// let mut set = JoinSet::new();
    /// set.spawn(async { done.send("still ran") });
    ///
    /// set.detach_all();
    /// drop(set);
    /// assert_eq!(finished.await, Ok("still ran"));
    /// # }
    /// ```
    pub fn detach_all(&mut self) {
        self.clear();
    }

    /// Spawns a task that need not be `Send`, and adds it to the set.
    ///
    /// # Panics
    ///
    /// Panics outside a [`LocalSet`] or a [`LocalRuntime`](crate::runtime::LocalRuntime).
    #[track_caller]
    pub fn spawn_local<F>(&mut self, task: F) -> AbortHandle
    where
        F: Future<Output = T> + 'static,
    {
        self.insert(boxed_if_large!(task: F, pin, crate::task::spawn_local(task)))
    }

    /// Spawns a task on `local_set`, and adds it to this set.
    #[track_caller]
    pub fn spawn_local_on<F>(&mut self, task: F, local_set: &LocalSet) -> AbortHandle
    where
        F: Future<Output = T> + 'static,
    {
        self.insert(boxed_if_large!(task: F, pin, local_set.spawn_local(task)))
    }
}

#[cfg(feature = "std")]
impl<T: 'static> JoinSet<T> {
    /// Spawns a task on the runtime of `handle`, and adds it to the set.
    #[track_caller]
    pub fn spawn_on<F>(&mut self, task: F, handle: &Handle) -> AbortHandle
    where
        F: Future<Output = T> + Send + 'static,
        T: Send,
    {
        self.insert(boxed_if_large!(task: F, pin, handle.spawn(task)))
    }

    /// Runs `f` on the blocking pool, and adds it to the set. Once started, it cannot be aborted.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::task::JoinSet;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let mut sums = JoinSet::new();
    /// for range in [0..500_u32, 500..1000] {
    ///     sums.spawn_blocking(|| range.sum::<u32>());
    /// }
    /// assert_eq!(sums.join_all().await.iter().sum::<u32>(), 499_500);
    /// # }
    /// ```
    #[track_caller]
    pub fn spawn_blocking<F>(&mut self, f: F) -> AbortHandle
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send,
    {
        self.insert(boxed_if_large!(f: F, new, crate::task::spawn_blocking(f)))
    }

    /// As [`spawn_blocking`](Self::spawn_blocking), on the runtime of `handle`.
    #[track_caller]
    pub fn spawn_blocking_on<F>(&mut self, f: F, handle: &Handle) -> AbortHandle
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send,
    {
        self.insert(boxed_if_large!(f: F, new, handle.spawn_blocking(f)))
    }
}

fn without_id<T>(joined: Joined<T>) -> Result<T, JoinError> {
    joined.map(|(_, output)| output)
}

/// Carries a task's panic on in the caller, or panics for its cancellation.
fn propagate(error: JoinError) -> ! {
    #[cfg(feature = "std")]
    if error.is_panic() {
        std::panic::resume_unwind(error.into_panic());
    }
    panic!("{error}")
}

impl<T> Drop for JoinSet<T> {
    fn drop(&mut self) {
        self.abort_members();
        self.clear();
    }
}

impl<T> Default for JoinSet<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for JoinSet<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinSet").field("len", &self.len()).finish()
    }
}

/// Spawns each future.
impl<T: Send + 'static, F: Future<Output = T> + Send + 'static> Extend<F> for JoinSet<T> {
    #[track_caller]
    fn extend<I: IntoIterator<Item = F>>(&mut self, futures: I) {
        for future in futures {
            self.spawn(future);
        }
    }
}

/// Spawns each future.
impl<T: Send + 'static, F: Future<Output = T> + Send + 'static> FromIterator<F> for JoinSet<T> {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = F>>(futures: I) -> Self {
        let mut set = Self::new();
        set.extend(futures);
        set
    }
}
