//! Reaping the children that nobody will wait for.
//!
//! One thread looks at each of them, less and less often, and ends with the last. Being told of
//! their exits would cost a descriptor or a thread for each, or the process's `SIGCHLD` handler.

use std::process::Child;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::sys;

const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

struct Orphans {
    list: Vec<Orphan>,
    has_reaper: bool,
}

static ORPHANS: Mutex<Orphans> = Mutex::new(Orphans { list: Vec::new(), has_reaper: false });
static ARRIVAL: Condvar = Condvar::new();

fn lock() -> MutexGuard<'static, Orphans> {
    ORPHANS.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Orphan {
    child: Child,
    next_look: Instant,
    pause: Duration,
}

impl Orphan {
    /// Reaps the child if its look is due and it has exited. Says whether it is still there.
    fn remains(&mut self, now: Instant) -> bool {
        // Looks that are nearly due are taken too, so that many orphans share a wake-up.
        if self.next_look > now + self.pause / 2 {
            return true;
        }
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        self.next_look = now + self.pause;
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
    let mut orphans = lock();
    orphans.list.push(Orphan {
        child,
        next_look: Instant::now() + FIRST_PAUSE,
        pause: FIRST_PAUSE,
    });
    if orphans.has_reaper {
        ARRIVAL.notify_one();
    } else if sys::thread::detach("tokaido-reaper", None, Box::new(reap)).is_ok() {
        orphans.has_reaper = true;
    } else {
        // Zombies count against the limit that refused the thread. The next orphan tries again.
        orphans.list.retain_mut(|orphan| is_running(&mut orphan.child));
    }
}

fn reap() {
    let mut orphans = lock();
    loop {
        let now = Instant::now();
        orphans.list.retain_mut(|orphan| orphan.remains(now));
        let Some(next_look) = orphans.list.iter().map(|orphan| orphan.next_look).min() else {
            orphans.has_reaper = false;
            return;
        };
        let pause = next_look.saturating_duration_since(now);
        orphans = ARRIVAL.wait_timeout(orphans, pause).unwrap_or_else(PoisonError::into_inner).0;
    }
}
