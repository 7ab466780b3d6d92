//! Which parked worker waits for what.
//!
//! One is the *poller*, and waits for I/O and timers. The next is the *watcher*: it stands by for
//! a busy worker that turns out to be blocked. Any others just sleep.
//!
//! While any worker is busy, a parked one takes a *look* every few milliseconds. It takes the
//! poller's role if that is vacant, and any task that is stranded. The watcher does this, or the
//! poller if there is no watcher.
//!
//! A pool that falls idle between short jobs needs no look. So the next one is postponed each time
//! that the pool turns busy, which on Linux wakes nobody.

use std::time::{Duration, Instant};

use crate::engine::settings;
use crate::sys::alarm::Alarm;

/// The longest that a blocked worker keeps I/O, timers and its next task waiting. In a model,
/// where real time must decide nothing, no look ever comes.
const LOOK_INTERVAL: Duration =
    Duration::from_millis(if cfg!(all(test, loom)) { 1 << 40 } else { 4 });

/// A look that is nearer than this is postponed when the pool turns busy.
const POSTPONE_WITHIN: Duration = Duration::from_micros(1500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Sleeper,
    Watcher,
    Poller,
}

pub(super) struct Roles {
    workers: usize,
    /// In strict mode nobody looks, so that a blocked worker stalls what it stalls on tokio.
    relieves: bool,
    /// How many workers are parked, with a role or between two.
    parked: usize,
    sleepers: Vec<usize>,
    watcher: Option<usize>,
    poller: Option<usize>,
    next_look: Option<Instant>,
    /// The poller's wait ends at the next look.
    poller_looks: bool,
    /// A watcher has left since the poller began to wait, so the poller should not count on one.
    watcher_left: bool,
    /// When the pool last turned busy.
    busy_since: Option<Instant>,
    /// The pool has been turning busy less often than looks come.
    sparse: bool,
}

impl Roles {
    pub(super) fn new(workers: usize) -> Self {
        Self {
            workers,
            relieves: !settings::strict(),
            parked: 0,
            sleepers: Vec::with_capacity(workers),
            watcher: None,
            poller: None,
            next_look: None,
            poller_looks: false,
            watcher_left: false,
            busy_since: None,
            sparse: false,
        }
    }

    fn any_busy(&self) -> bool {
        self.parked < self.workers
    }

    fn plan_look(&mut self, when: Option<Instant>, alarm: &Alarm) {
        if self.relieves {
            self.next_look = when;
            alarm.set(when);
        }
    }

    /// A worker has parked.
    pub(super) fn arrive(&mut self, alarm: &Alarm) {
        self.parked += 1;
        match self.next_look {
            None if self.any_busy() => self.plan_look(Some(Instant::now() + LOOK_INTERVAL), alarm),
            // The look would probably come before the next job, and find nothing.
            Some(_) if !self.any_busy() && self.sparse => self.plan_look(None, alarm),
            _ => {}
        }
    }

    /// A worker has turned busy. Returns one that has to choose its role again.
    pub(super) fn depart(&mut self, alarm: &Alarm) -> Option<(usize, Role)> {
        let was_idle = !self.any_busy();
        self.parked -= 1;
        if was_idle {
            let now = Instant::now();
            self.sparse =
                self.busy_since.replace(now).is_none_or(|last| now > last + LOOK_INTERVAL);
            if self.next_look.is_none_or(|look| look < now + POSTPONE_WITHIN) {
                self.plan_look(Some(now + LOOK_INTERVAL), alarm);
            }
        }
        self.stand_in()
    }

    /// The worker that should take over the looks, if nobody has them.
    pub(super) fn stand_in(&mut self) -> Option<(usize, Role)> {
        if self.watcher.is_some() || !self.relieves {
            return None;
        }
        if let Some(&sleeper) = self.sleepers.last() {
            return Some((sleeper, Role::Sleeper));
        }
        self.watcher_left = self.poller.is_some();
        self.poller.filter(|_| !self.poller_looks).map(|poller| (poller, Role::Poller))
    }

    /// Whether the caller should look now. If so, the look after it has been planned.
    pub(super) fn take_look(&mut self, alarm: &Alarm) -> bool {
        let Some(look) = self.next_look else { return false };
        let now = Instant::now();
        if now < look {
            return false;
        }
        self.plan_look(self.any_busy().then(|| now + LOOK_INTERVAL), alarm);
        self.any_busy()
    }

    /// Gives `worker` a role, and the time at which a poller has to stop waiting. `claim_poller`
    /// may refuse, since a busy worker polls now and then too.
    pub(super) fn assign(
        &mut self,
        worker: usize,
        claim_poller: impl FnOnce() -> bool,
    ) -> (Role, Option<Instant>) {
        if self.poller.is_none() && claim_poller() {
            self.poller = Some(worker);
            let alone = std::mem::take(&mut self.watcher_left) || self.watcher.is_none();
            let look = self.next_look.filter(|_| alone);
            self.poller_looks = look.is_some();
            (Role::Poller, look)
        } else if self.watcher.is_none() {
            self.watcher = Some(worker);
            (Role::Watcher, None)
        } else {
            self.sleepers.push(worker);
            (Role::Sleeper, None)
        }
    }

    pub(super) fn resign(&mut self, worker: usize, role: Role) {
        match role {
            Role::Poller => self.poller = None,
            Role::Watcher => self.watcher = None,
            Role::Sleeper => self.sleepers.retain(|&sleeper| sleeper != worker),
        }
    }
}
