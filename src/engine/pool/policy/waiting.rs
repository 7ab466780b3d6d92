//! What a worker tries before it parks. Both rules guess that the next wait will be like the last,
//! and a wrong guess costs little.

use core::time::Duration;

/// A park that is over this soon, and a little later for each event, has put no thread to sleep.
const NO_SLEEP: Duration = Duration::from_micros(4);
const PER_EVENT: Duration = Duration::from_micros(1);

/// How long a worker spins for a task from another thread. It is less than a park and a wake-up cost.
const SPIN: Duration = Duration::from_micros(6);

/// How long it spins for a blocking job of its own, whose thread may first have to wake up.
const SPIN_FOR_JOB: Duration = Duration::from_micros(40);

/// Each failed spin has four times as many skipped after it, up to a quarter of two to this power.
const MOST_FAILURES: u32 = 8;

#[derive(Default)]
pub(crate) struct Waiting {
    expects_events: bool,
    /// Where the siblings' queues stood when this worker last ran out of tasks.
    siblings_position: Option<usize>,
    expects_shared_task: bool,
    has_started_job: bool,
    failed_spins: u32,
    spins_to_skip: u32,
}

impl Waiting {
    /// The worker has parked for `waited`, and got so many `events`. `has_shared_task` says that it
    /// was woken for a task from another thread.
    #[inline]
    pub(crate) fn parked(&mut self, waited: Duration, events: usize, has_shared_task: bool) {
        self.expects_events = events > 0 && waited < NO_SLEEP + PER_EVENT * events as u32;
        // The park has also taken the time of the wake-up.
        self.expects_shared_task = has_shared_task && waited < 2 * SPIN_FOR_JOB;
    }

    /// Whether to poll for events ahead of stealing and parking. Under load that saves a park's
    /// bookkeeping, and the workers do not all run dry at once. But a sibling whose queue stands
    /// still is in a long poll or has lost its core, and is helped first.
    ///
    /// `siblings_position` changes whenever a task leaves their queues, and is `None` if those are
    /// empty.
    #[inline]
    pub(crate) fn polls_first(
        &mut self,
        siblings_position: impl FnOnce() -> Option<usize>,
    ) -> bool {
        self.expects_events && {
            let position = siblings_position();
            core::mem::replace(&mut self.siblings_position, position) != position
                || position.is_none()
        }
    }

    #[inline]
    pub(crate) fn polled(&mut self, events: usize) {
        self.expects_events = events > 0;
    }

    /// The running task has handed a job to a blocking thread.
    #[inline]
    pub(crate) fn started_job(&mut self) {
        self.has_started_job = true;
    }

    /// How long to spin, if at all. A thread that keeps handing over work, such as one of the
    /// blocking pool, then need not wake the worker each time.
    #[inline]
    pub(crate) fn spin(&mut self) -> Option<Duration> {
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
    fn only_events_that_came_at_once_are_expected_again() {
        let expects = |events: usize, waited: Duration| {
            let mut waiting = Waiting::default();
            waiting.parked(waited, events, false);
            waiting.polls_first(|| None)
        };
        assert!(expects(1, NO_SLEEP));
        assert!(!expects(0, Duration::ZERO));
        assert!(!expects(1, NO_SLEEP + PER_EVENT));
    }

    #[test]
    fn a_sibling_whose_queue_stands_still_is_helped_first() {
        let mut waiting = Waiting::default();
        waiting.polled(1);
        assert_eq!(
            [1, 2, 2, 9].map(|at| waiting.polls_first(|| Some(at))),
            [true, true, false, true]
        );
    }

    #[test]
    fn spins_that_keep_failing_become_rare() {
        let mut waiting = Waiting::default();
        let spins = |_: &u32| {
            waiting.parked(SPIN, 0, true);
            waiting.spin().map(|_| waiting.spun(false)).is_some()
        };
        assert!((10..25).contains(&(0..1000).filter(spins).count()));
    }

    #[test]
    fn only_a_job_of_its_own_is_worth_a_long_spin() {
        let mut waiting = Waiting::default();
        waiting.spun(true);
        waiting.started_job();
        assert_eq!(waiting.spin(), Some(SPIN_FOR_JOB));
        waiting.spun(true);
        assert_eq!(waiting.spin(), Some(SPIN));
    }

    #[test]
    fn a_long_park_is_followed_by_no_spin() {
        let mut waiting = Waiting::default();
        waiting.parked(2 * SPIN_FOR_JOB, 0, true);
        assert_eq!(waiting.spin(), None);
    }
}
