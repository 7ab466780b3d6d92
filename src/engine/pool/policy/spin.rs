//! Whether a worker spins for a moment before it parks.
//!
//! It guesses that the next wait will be like the last. Wrong guesses make it try less often.

use core::time::Duration;

/// How long a worker spins for a task from another thread. It is less than a park and a wake-up cost.
const SPIN: Duration = Duration::from_micros(6);

/// How long it spins for a blocking job of its own, whose thread may first have to wake up.
const SPIN_FOR_JOB: Duration = Duration::from_micros(40);

/// Each failed spin has four times as many skipped after it, up to a quarter of two to this power.
const MOST_FAILURES: u32 = 8;

#[derive(Default)]
pub(crate) struct Spin {
    expects_shared_task: bool,
    has_started_job: bool,
    failed_spins: u32,
    spins_to_skip: u32,
}

impl Spin {
    /// The worker has parked for `waited`. `has_shared_task` says that it was woken for a task from
    /// another thread.
    #[inline]
    pub(crate) fn parked(&mut self, waited: Duration, has_shared_task: bool) {
        // The park has also taken the time of the wake-up.
        self.expects_shared_task = has_shared_task && waited < 2 * SPIN_FOR_JOB;
    }

    /// The running task has handed a job to a blocking thread.
    #[inline]
    pub(crate) fn started_job(&mut self) {
        self.has_started_job = true;
    }

    /// How long to spin, if at all. A thread that keeps handing over work, such as one of the
    /// blocking pool, then need not wake the worker each time.
    #[inline]
    pub(crate) fn limit(&mut self) -> Option<Duration> {
        let limit = if core::mem::take(&mut self.has_started_job) { SPIN_FOR_JOB } else { SPIN };
        if !core::mem::take(&mut self.expects_shared_task) {
            return None;
        }
        let skips = self.spins_to_skip > 0;
        self.spins_to_skip -= u32::from(skips);
        (!skips).then_some(limit)
    }

    pub(crate) fn spun(&mut self, has_found_task: bool) {
        self.expects_shared_task = has_found_task;
        if has_found_task {
            self.failed_spins = self.failed_spins.saturating_sub(1);
        } else {
            self.failed_spins = (self.failed_spins + 2).min(MOST_FAILURES);
            self.spins_to_skip = (1 << self.failed_spins) / 4;
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn spins_that_keep_failing_become_rare() {
        let mut spin = Spin::default();
        let spins = |_: &u32| {
            spin.parked(SPIN, true);
            spin.limit().map(|_| spin.spun(false)).is_some()
        };
        assert!((10..25).contains(&(0..1000).filter(spins).count()));
    }

    #[test]
    fn only_a_job_of_its_own_is_worth_a_long_spin() {
        let mut spin = Spin::default();
        spin.spun(true);
        spin.started_job();
        assert_eq!(spin.limit(), Some(SPIN_FOR_JOB));
        spin.spun(true);
        assert_eq!(spin.limit(), Some(SPIN));
    }

    #[test]
    fn a_long_park_is_followed_by_no_spin() {
        let mut spin = Spin::default();
        spin.parked(2 * SPIN_FOR_JOB, true);
        assert_eq!(spin.limit(), None);
    }
}
