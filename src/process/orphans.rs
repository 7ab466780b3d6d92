//! Reaping the children that nobody will wait for.
//!
//! One thread checks each of them, less and less often, and ends with the last. Being told of
//! their exits would cost a descriptor or a thread for each, or the process's `SIGCHLD` handler.

use std::process::Child;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::sys;
use crate::sys::per_process::PerProcess;

const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Orphans {
    list: Vec<Orphan>,
    has_reaper: bool,
}

#[derive(Default)]
struct Shared {
    orphans: Mutex<Orphans>,
    arrival: Condvar,
}

fn lock() -> (MutexGuard<'static, Orphans>, &'static Condvar) {
    static SHARED: PerProcess<Shared> = PerProcess::new();

    let shared = SHARED.get_or_init(Shared::default);
    (shared.orphans.lock().unwrap_or_else(PoisonError::into_inner), &shared.arrival)
}

struct Orphan {
    child: Child,
    next_check: Instant,
    pause: Duration,
}

impl Orphan {
    /// Reaps the child if its check is due and it has exited. Says whether it is still there.
    fn remains(&mut self, now: Instant) -> bool {
        // Checks that are nearly due are taken too, so that many orphans share a wake-up.
        if self.next_check > now + self.pause / 2 {
            return true;
        }
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        self.next_check = now + self.pause;
        is_running(&mut self.child)
    }
}

/// An error means that something else has reaped it.
fn is_running(child: &mut Child) -> bool {
    matches!(child.try_wait(), Ok(None))
}

/// Sees to it that `child` is reaped.
pub(super) fn adopt(mut child: Child) {
    if !sys::process::LEAVES_ZOMBIES || !is_running(&mut child) {
        return;
    }
    let (mut orphans, arrival) = lock();
    orphans.list.push(Orphan {
        child,
        next_check: Instant::now() + FIRST_PAUSE,
        pause: FIRST_PAUSE,
    });
    if orphans.has_reaper {
        arrival.notify_one();
    } else if sys::thread::detach("tokaido-reaper", None, Box::new(reap)).is_ok() {
        orphans.has_reaper = true;
    } else {
        // Zombies count against the limit that refused the thread. The next orphan tries again.
        orphans.list.retain_mut(|orphan| is_running(&mut orphan.child));
    }
}

fn reap() {
    let (mut orphans, arrival) = lock();
    loop {
        let now = Instant::now();
        orphans.list.retain_mut(|orphan| orphan.remains(now));
        let in_use = orphans.list.len();
        orphans.list.shrink_to(2 * in_use);
        let Some(next_check) = orphans.list.iter().map(|orphan| orphan.next_check).min() else {
            *orphans = Orphans::default();
            return;
        };
        let pause = next_check.saturating_duration_since(now);
        orphans = arrival.wait_timeout(orphans, pause).unwrap_or_else(PoisonError::into_inner).0;
    }
}
