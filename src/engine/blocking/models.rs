//! Loom models of the blocking pool. An idle thread may time out at any moment here, and a job that
//! is stranded shows as a deadlock.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use super::{BlockingPool, Obligation, ThreadConfig, Urgency, Vacancy};
use crate::engine::task::{self, Options};
use crate::sys::parker::Parker;
use crate::sys::sync::model;

/// A pool of one thread.
struct Threads {
    pool: BlockingPool,
    /// What a worker does.
    work: fn(&Arc<Self>),
    worker_ran: Parker,
    ran: Arc<AtomicUsize>,
}

impl Threads {
    fn new() -> Arc<Self> {
        Self::with_worker(|this| this.worker_ran.unpark())
    }

    fn with_worker(work: fn(&Arc<Self>)) -> Arc<Self> {
        let pool = BlockingPool::new(ThreadConfig { max_blocking: 1, ..Default::default() }, 0);
        Arc::new(Self { pool, work, worker_ran: Parker::default(), ran: Arc::default() })
    }

    fn fill(self: &Arc<Self>, vacancy: Option<Vacancy>) {
        let (Some(vacancy), this) = (vacancy, Arc::clone(self)) else { return };
        let life = move || this.pool.serve(vacancy, |_| (this.work)(&this));
        self.pool.start(vacancy, Box::new(life)).unwrap();
    }

    fn run(self: &Arc<Self>, obligation: Obligation, job: impl FnOnce() + Send + 'static) {
        let ran = Arc::clone(&self.ran);
        let future = async move {
            job();
            ran.fetch_add(1, SeqCst);
        };
        let (mut task, _join) = task::new(future, Options::here());
        drop(task.bind(None));
        self.fill(self.pool.push_task(task, obligation, None));
    }

    /// Returns how many jobs have run.
    fn shut_down(&self) -> usize {
        self.pool.close();
        self.pool.join(None);
        self.ran.load(SeqCst)
    }
}

#[test]
fn a_job_meets_a_thread_that_is_timing_out() {
    model(3, || {
        let (threads, done) = (Threads::new(), Arc::new(Parker::default()));
        for _ in 0..2 {
            let finished = Arc::clone(&done);
            threads.run(Obligation::None, move || finished.unpark());
            done.park(None);
        }
        assert_eq!(threads.shut_down(), 2);
    });
}

#[test]
fn a_shutdown_runs_the_jobs_that_were_queued_at_the_limit() {
    model(3, || {
        let threads = Threads::new();
        (0..2).for_each(|_| threads.run(Obligation::None, || {}));
        assert_eq!(threads.shut_down(), 2);
    });
}

#[test]
fn a_flush_returns_once_the_accepted_write_has_run() {
    model(3, || {
        let threads = Threads::new();
        threads.run(Obligation::Mandatory, loom::thread::yield_now);
        threads.pool.flush();
        assert_eq!(threads.ran.load(SeqCst), 1);
        threads.shut_down();
    });
}

#[test]
fn a_worker_that_the_only_thread_waits_for_gets_one_beyond_the_limit() {
    model(2, || {
        let (threads, done) = (Threads::new(), Arc::new(Parker::default()));
        let (inner, finished) = (Arc::clone(&threads), Arc::clone(&done));
        threads.run(Obligation::None, move || {
            inner.fill(inner.pool.push_worker(0, Urgency::Needed));
            inner.worker_ran.park(None);
            finished.unpark();
        });
        done.park(None);
        assert_eq!(threads.shut_down(), 1);
    });
}

#[test]
fn a_task_that_the_only_thread_waits_for_gets_one_beyond_the_limit() {
    /// The task is queued before the thread becomes a bridge, or after.
    fn bridge<const IS_EARLY: bool>(threads: &Arc<Threads>) {
        let done = Arc::new(Parker::default());
        let queue = |done: Arc<Parker>| threads.run(Obligation::None, move || done.unpark());
        if IS_EARLY {
            queue(Arc::clone(&done));
        }
        threads.fill(threads.pool.begin_bridge());
        if !IS_EARLY {
            queue(Arc::clone(&done));
        }
        done.park(None);
        threads.pool.end_bridge();
        threads.worker_ran.unpark();
    }

    for work in [bridge::<true>, bridge::<false>] {
        model(2, move || {
            let threads = Threads::with_worker(work);
            threads.fill(threads.pool.push_worker(0, Urgency::WithinLimit));
            threads.worker_ran.park(None);
            assert_eq!(threads.shut_down(), 1);
        });
    }
}
