//! Loom models of the blocking pool. An idle thread may time out at any moment here, and a job that
//! is stranded shows as a deadlock.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use super::{BlockingPool, Obligation, Owner, ThreadConfig, Urgency};
use crate::engine::task::{self, Options};
use crate::sys::parker::Parker;
use crate::sys::sync::model;

/// A pool of one thread. Its "worker" only unparks `worker_ran`.
struct Threads {
    pool: BlockingPool,
    worker_ran: Parker,
    ran: Arc<AtomicUsize>,
}

impl Owner for Threads {
    fn blocking_pool(&self) -> &BlockingPool {
        &self.pool
    }

    fn run_thread(self: &Arc<Self>, life: impl FnOnce()) {
        life();
    }

    fn run_worker(&self, _index: usize) {
        self.worker_ran.unpark();
    }
}

impl Threads {
    fn new() -> Arc<Self> {
        let pool = BlockingPool::new(ThreadConfig { max_blocking: 1, ..Default::default() }, 0);
        Arc::new(Self { pool, worker_ran: Parker::default(), ran: Arc::default() })
    }

    fn run(self: &Arc<Self>, obligation: Obligation, job: impl FnOnce() + Send + 'static) {
        let ran = Arc::clone(&self.ran);
        let future = async move { (job(), ran.fetch_add(1, SeqCst)).0 };
        let (mut task, _join) = task::new(future, Options::here());
        drop(task.bind(None));
        self.pool.run_task(self, task, obligation, None).unwrap();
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
            inner.pool.run_worker(&inner, 0, Urgency::Needed).unwrap();
            inner.worker_ran.park(None);
            finished.unpark();
        });
        done.park(None);
        assert_eq!(threads.shut_down(), 1);
    });
}
