//! The threads for reads that may wait for ever: of stdin, a terminal or a FIFO.
//!
//! Such a read cannot be called off. So it runs on a thread that belongs to no runtime, for which
//! neither a shutdown nor the end of `main` waits.

use std::collections::VecDeque;
use std::io;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Job;
use crate::sys;
use crate::sys::per_process::PerProcess;

/// How long a thread waits for another job before it ends.
const KEEP_ALIVE: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Readers {
    queue: Mutex<Queue>,
    arrival: Condvar,
}

#[derive(Default)]
struct Queue {
    /// Never more than `idle`, so that no read waits for another.
    jobs: VecDeque<Job>,
    idle: usize,
}

/// Runs the job that `make` returns. If the system refuses a thread, `make` is not called.
pub(crate) fn start(make: impl FnOnce() -> Job) -> io::Result<()> {
    static READERS: PerProcess<Readers> = PerProcess::new();

    let readers = READERS.get_or_init(Readers::default);
    let mut queue = readers.lock();
    if queue.jobs.len() == queue.idle {
        sys::thread::detach("tokaido-reader", None, Box::new(|| readers.serve()))?;
        queue.idle += 1;
    }
    queue.jobs.push_back(make());
    drop(queue);
    readers.arrival.notify_one();
    Ok(())
}

impl Readers {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self) {
        while let Some(job) = self.next_job() {
            let turn = job.run();
            // Idle before the handle is woken, so that its next read starts no second thread.
            self.lock().idle += 1;
            drop(turn);
        }
    }

    fn next_job(&self) -> Option<Job> {
        let waited =
            self.arrival.wait_timeout_while(self.lock(), KEEP_ALIVE, |queue| queue.jobs.is_empty());
        let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
        queue.idle -= 1;
        queue.jobs.pop_front()
    }
}
