//! Which parked worker waits for what. It is a plain state machine that is handed the time.
//!
//! One is the *poller*, and waits for I/O and timers. The next is the *standby*, which is there in
//! case a busy worker turns out to be blocked. Any others just sleep.
//!
//! While any worker is busy, a parked one *checks* every few milliseconds. It takes the poller's
//! role if that is vacant, and any task that is stranded. The standby does this, or the poller if
//! there is no standby.
//!
//! A pool that falls idle between short jobs needs no check. So the next one is put off each time
//! that the pool turns busy, which on Linux wakes nobody.

use std::time::{Duration, Instant};

/// The longest that a blocked worker keeps I/O, timers and its next task waiting. A check is put off
/// only when the pool turns busy, so it is never later than this after a poll began.
const CHECK_INTERVAL: Duration = Duration::from_millis(4);

/// A check that is nearer than this is put off when the pool turns busy.
const PUT_OFF_WITHIN: Duration = Duration::from_micros(1500);

/// In the order of what is lost by unparking the worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Sleeper,
    Standby,
    Poller,
}

/// What a parked worker does next.
pub(super) struct Next {
    /// The role to wait in, and when a poller has to stop waiting. `None` ends the park.
    pub(super) wait: Option<(Role, Option<Instant>)>,
    /// Another worker, which has to choose its role again.
    pub(super) interrupt: Option<(usize, Role)>,
}

pub(super) struct Roles {
    workers: usize,
    /// How many workers are parked, with a role or between two.
    parked: usize,
    sleepers: Vec<usize>,
    standby: Option<usize>,
    poller: Option<usize>,
    next_check: Option<Instant>,
    /// The poller's wait ends at the next check.
    poller_checks: bool,
    /// A standby has left since the poller began to wait, so the poller should not count on one.
    standby_left: bool,
    /// When the pool last turned busy.
    busy_since: Option<Instant>,
    /// The pool has been turning busy less often than checks come.
    is_sparse: bool,
}

impl Roles {
    pub(super) fn new(workers: usize) -> Self {
        Self {
            workers,
            parked: 0,
            sleepers: Vec::with_capacity(workers),
            standby: None,
            poller: None,
            next_check: None,
            poller_checks: false,
            standby_left: false,
            busy_since: None,
            is_sparse: false,
        }
    }

    /// When the standby's wait has to end.
    pub(super) fn next_check(&self) -> Option<Instant> {
        self.next_check
    }

    /// `worker` has just parked, or has waited in the role that it `held`. It `is_leaving` if it
    /// has work. `claim_poller` may refuse, since a busy worker polls now and then too.
    pub(super) fn next(
        &mut self,
        worker: usize,
        held: Option<Role>,
        is_leaving: bool,
        now: impl Fn() -> Instant,
        stranded: impl FnOnce() -> bool,
        claim_poller: impl FnOnce() -> bool,
    ) -> Next {
        match held {
            None => self.arrive(&now),
            Some(Role::Poller) => self.poller = None,
            Some(Role::Standby) => self.standby = None,
            Some(Role::Sleeper) => self.sleepers.retain(|&sleeper| sleeper != worker),
        }
        // A standby makes a check that is due even if it is leaving: its alarm has been spent.
        let may_check = held == Some(Role::Standby) || (held.is_some() && !is_leaving);
        if (may_check && self.takes_check(&now) && stranded()) || is_leaving {
            return self.depart(&now);
        }
        let (role, limit) = self.assign(worker, claim_poller);
        let is_promoted = held == Some(Role::Standby) && role == Role::Poller;
        Next {
            wait: Some((role, limit)),
            interrupt: is_promoted.then(|| self.successor()).flatten(),
        }
    }

    fn any_busy(&self) -> bool {
        self.parked < self.workers
    }

    fn arrive(&mut self, now: impl Fn() -> Instant) {
        self.parked += 1;
        match self.next_check {
            None if self.any_busy() => self.next_check = Some(now() + CHECK_INTERVAL),
            // The check would probably come before the next job, and find nothing.
            Some(_) if !self.any_busy() && self.is_sparse => self.next_check = None,
            _ => {}
        }
    }

    fn depart(&mut self, now: impl Fn() -> Instant) -> Next {
        let was_idle = !self.any_busy();
        self.parked -= 1;
        if was_idle || self.next_check.is_none() {
            self.plan_check(now());
        }
        Next { wait: None, interrupt: self.successor() }
    }

    fn plan_check(&mut self, now: Instant) {
        self.is_sparse =
            self.busy_since.replace(now).is_none_or(|last| now > last + CHECK_INTERVAL);
        if self.next_check.is_none_or(|check| check < now + PUT_OFF_WITHIN) {
            self.next_check = Some(now + CHECK_INTERVAL);
        }
    }

    /// The worker that should take over the checks, if nobody has them.
    fn successor(&mut self) -> Option<(usize, Role)> {
        if self.standby.is_some() {
            return None;
        }
        if let Some(&sleeper) = self.sleepers.last() {
            return Some((sleeper, Role::Sleeper));
        }
        self.standby_left = self.poller.is_some();
        self.poller.filter(|_| !self.poller_checks).map(|poller| (poller, Role::Poller))
    }

    /// Whether the caller should check now. If so, the check after it has been planned.
    fn takes_check(&mut self, now: impl Fn() -> Instant) -> bool {
        let Some(check) = self.next_check else { return false };
        let now = now();
        if now < check {
            return false;
        }
        self.next_check = self.any_busy().then(|| now + CHECK_INTERVAL);
        self.any_busy()
    }

    fn assign(
        &mut self,
        worker: usize,
        claim_poller: impl FnOnce() -> bool,
    ) -> (Role, Option<Instant>) {
        if self.poller.is_none() && claim_poller() {
            self.poller = Some(worker);
            let is_alone = std::mem::take(&mut self.standby_left) || self.standby.is_none();
            let check = self.next_check.filter(|_| is_alone);
            self.poller_checks = check.is_some();
            (Role::Poller, check)
        } else if self.standby.is_none() {
            self.standby = Some(worker);
            (Role::Standby, None)
        } else {
            self.sleepers.push(worker);
            (Role::Sleeper, None)
        }
    }
}
