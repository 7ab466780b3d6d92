//! Reaping the children that nobody will wait for.
//!
//! Whoever waits for a runtime's events checks each of them, less and less often. Being told of their
//! exits would cost a descriptor or a thread for each, or the process's `SIGCHLD` handler.

use std::process::Child;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::sys::per_process::PerProcess;
use crate::sys::sync::Lock;

const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

static ORPHANS: PerProcess<Lock<Orphans>> = PerProcess::new();

/// Spares the pollers the lock. It changes under that, and the interrupt that follows publishes it.
static HAS_ORPHANS: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Orphans {
    list: Vec<Orphan>,
    next_check: Option<Instant>,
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

/// Takes `child` over, and tells whether it is still running. If so, the caller has to interrupt
/// the pollers.
pub(crate) fn adopt(mut child: Child) -> bool {
    if !is_running(&mut child) {
        return false;
    }
    let next_check = Instant::now() + FIRST_PAUSE;
    ORPHANS.get_or_init(Lock::default).with(|orphans| {
        orphans.list.push(Orphan { child, next_check, pause: FIRST_PAUSE });
        orphans.next_check = orphans.next_check.into_iter().chain([next_check]).min();
        HAS_ORPHANS.store(true, Relaxed);
    });
    true
}

/// Makes the checks that are due, and returns the time of the next.
#[inline]
pub(crate) fn reap() -> Option<Instant> {
    if HAS_ORPHANS.load(Relaxed) { ORPHANS.get()?.with(Orphans::check) } else { None }
}

impl Orphans {
    #[cold]
    fn check(&mut self) -> Option<Instant> {
        let now = Instant::now();
        if self.next_check? <= now {
            self.list.retain_mut(|orphan| orphan.remains(now));
            self.list.shrink_to(2 * self.list.len());
            self.next_check = self.list.iter().map(|orphan| orphan.next_check).min();
            HAS_ORPHANS.store(self.next_check.is_some(), Relaxed);
        }
        self.next_check
    }
}
