//! Bringing to an end what a seed has put off: late writes, and a stalled peer.
//!
//! A current-thread runtime does so when it is idle, which replays. A thread does it for any other,
//! and for one that is blocked or never idle.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::thread;
use std::time::Duration;

use super::run::Run;

const TICK: Duration = Duration::from_millis(10);

/// A stall goes on after so many ticks without a step, or after the larger number in any case.
const QUIET_TICKS: u32 = 4;
const MOST_TICKS: u32 = 20;

impl Run {
    pub(super) fn has_put_off(&self) -> bool {
        !self.late_writes.is_empty() || self.faults.is_stalling()
    }

    /// No task is ready, and no event is waiting.
    pub(super) fn note_idle(&self) {
        self.late_writes.make_all();
        self.faults.pass_time();
    }

    /// Sees to it that what has just been put off comes to an end.
    pub(super) fn watch_over(self: &Arc<Self>) {
        if self.is_watched_over.swap(true, SeqCst) {
            return;
        }
        let run = Arc::clone(self);
        let builder = thread::Builder::new().name("tokaido-seed".into());
        if builder.spawn(move || run.tick_while_needed()).is_err() {
            self.is_watched_over.store(false, SeqCst);
            self.late_writes.make_all();
            self.faults.end_stall();
        }
    }

    fn tick_while_needed(&self) {
        let (mut progress, mut quiet, mut ticks) = (0, 0, 0);
        loop {
            thread::sleep(TICK);
            self.late_writes.make_overdue();
            let before = std::mem::replace(&mut progress, self.progress.load(Relaxed));
            quiet = if before == progress { quiet + 1 } else { 0 };
            ticks += 1;
            if quiet == QUIET_TICKS || ticks == MOST_TICKS {
                (quiet, ticks) = (0, 0);
                self.faults.pass_time();
            }
            // Whoever puts something off meanwhile either starts a thread, or is seen here.
            self.is_watched_over.store(false, SeqCst);
            if !self.has_put_off() || self.is_watched_over.swap(true, SeqCst) {
                return;
            }
        }
    }
}
