//! Calls on the file system that have started, and the order among them.
//!
//! With std a call runs on a blocking thread, whatever becomes of its caller. Here it is a future,
//! and somebody has to poll it: one that is left standing may hold the lock of a whole disk.
//!
//! 1. A job starts once every earlier accepted write, and every earlier job on its own open file,
//!    has ended. One list holds all jobs, so these waits form no circle.
//! 2. Whoever waits for a job polls it, or else the job that it waits for. One of them does so at a
//!    time, with a waker that wakes them all.
//! 3. A job that does not end at its first poll gets a task that waits for it, if there is a pool.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::task::Wake;
use alloc::vec::Vec;
use core::future::poll_fn;
use core::mem;
use core::pin::Pin;
use core::task::{Context, Poll, Waker, ready};

use crate::engine::coop;
use crate::portable::install;
use crate::sys::sync::Lock;

/// The jobs that have not ended, oldest first.
static JOBS: Lock<Vec<Arc<Job>>> = Lock::new(Vec::new());

/// Tells one open file from the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct FileKey(pub(super) usize);

/// What a job works on.
#[derive(Clone, Copy)]
pub(super) enum Subject {
    Path,
    File(FileKey),
    AcceptedWrite(FileKey),
}

impl Subject {
    fn file(self) -> Option<FileKey> {
        match self {
            Self::Path => None,
            Self::File(file) | Self::AcceptedWrite(file) => Some(file),
        }
    }

    fn is_write(self) -> bool {
        matches!(self, Self::AcceptedWrite(_))
    }

    fn waits_for(self, earlier: Self) -> bool {
        earlier.is_write() || self.file().is_some_and(|file| earlier.file() == Some(file))
    }
}

pub(super) struct Job {
    subject: Subject,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    /// `None` while it is being polled, and once it has ended.
    future: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
    ended: bool,
    /// Whether it was woken since its last poll began.
    woken: bool,
    waiters: Vec<Waker>,
}

impl Job {
    /// Starts `work`, and takes it as far as it goes without waiting.
    pub(super) fn start(
        subject: Subject,
        work: impl Future<Output = ()> + Send + 'static,
    ) -> Arc<Self> {
        Self::start_boxed(subject, Box::pin(work))
    }

    fn start_boxed(subject: Subject, work: Pin<Box<dyn Future<Output = ()> + Send>>) -> Arc<Self> {
        let state = Lock::new(State { future: Some(work), ..State::default() });
        let job = Arc::new(Self { subject, state });
        JOBS.with(|jobs| jobs.push(Arc::clone(&job)));
        if job.poll(Waker::noop()).is_pending() {
            crate::portable::spawn_if_possible(Arc::clone(&job).ended());
        }
        job
    }

    /// The latest job on `file`. Once it has ended, the earlier ones have too.
    pub(super) fn latest_on(file: FileKey) -> Option<Arc<Self>> {
        Self::latest(|subject| subject.file() == Some(file))
    }

    fn latest(matches: impl Fn(Subject) -> bool) -> Option<Arc<Self>> {
        JOBS.with(|jobs| jobs.iter().rfind(|job| matches(job.subject)).cloned())
    }

    pub(super) fn has_ended(&self) -> bool {
        self.state.with(|state| state.ended)
    }

    pub(super) async fn ended(self: Arc<Self>) {
        poll_fn(|cx| self.poll(cx.waker())).await;
    }

    /// Is ready once the job has ended.
    pub(super) fn poll(self: &Arc<Self>, waker: &Waker) -> Poll<()> {
        while let Some(blocker) = self.blocker() {
            ready!(blocker.poll_own_future(waker));
        }
        self.poll_own_future(waker)
    }

    /// A job that has to end before this one starts, and that itself waits for none.
    fn blocker(self: &Arc<Self>) -> Option<Arc<Self>> {
        JOBS.with(|jobs| {
            let own = jobs.iter().position(|job| Arc::ptr_eq(job, self))?;
            let blocker_of = |&index: &usize| {
                jobs[..index].iter().position(|job| jobs[index].subject.waits_for(job.subject))
            };
            let first = core::iter::successors(blocker_of(&own), blocker_of).last()?;
            Some(Arc::clone(&jobs[first]))
        })
    }

    fn poll_own_future(self: &Arc<Self>, waker: &Waker) -> Poll<()> {
        let mut waiter = Some(waker.clone());
        let (future, ended) = self.state.with(|state| {
            if !state.ended && !state.waiters.iter().any(|known| known.will_wake(waker)) {
                state.waiters.extend(waiter.take());
            }
            state.woken &= state.future.is_none();
            (state.future.take(), state.ended)
        });
        let Some(mut future) = future else {
            return if ended { Poll::Ready(()) } else { Poll::Pending };
        };

        let own_waker = Waker::from(Arc::clone(self));
        if future.as_mut().poll(&mut Context::from_waker(&own_waker)).is_pending() {
            let woken = self.state.with(|state| {
                state.future = Some(future);
                state.woken
            });
            // Those who answered that wake may have found the future gone.
            if woken {
                own_waker.wake();
            }
            return Poll::Pending;
        }

        // This may close a file, which has to happen before the next job opens it again.
        drop(future);
        JOBS.with(|jobs| jobs.retain(|job| !Arc::ptr_eq(job, self)));
        let waiters = self.state.with(|state| {
            state.ended = true;
            mem::take(&mut state.waiters)
        });
        waiters.into_iter().for_each(Waker::wake);
        Poll::Ready(())
    }
}

impl Wake for Job {
    fn wake(self: Arc<Self>) {
        let waiters = self.state.with(|state| {
            state.woken = true;
            mem::take(&mut state.waiters)
        });
        waiters.into_iter().for_each(Waker::wake);
    }
}

/// A job whose output somebody wants.
pub(super) struct Call<T> {
    job: Arc<Job>,
    output: Arc<Lock<Option<T>>>,
}

impl<T: Send + 'static> Call<T> {
    pub(super) fn start(subject: Subject, work: impl Future<Output = T> + Send + 'static) -> Self {
        let output = Arc::new(Lock::new(None));
        let place = Arc::clone(&output);
        let job = Job::start(subject, async move {
            let value = work.await;
            place.with(|place| *place = Some(value));
        });
        Self { job, output }
    }
}

impl<T> Future for Call<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        ready!(coop::budgeted(cx, |cx| self.job.poll(cx.waker())));
        Poll::Ready(self.output.with(Option::take).expect("a job that has ended has an output"))
    }
}

/// A future that ends with the writes that have been accepted so far, unless they have all ended.
pub(crate) fn accepted_writes() -> Option<impl Future<Output = ()> + Send> {
    // With this check first, a program that installs no file system links none of this module.
    install::installed()?;
    Job::latest(Subject::is_write).map(Job::ended)
}
