//! The driver of a runtime's pool. Its parked workers wait for I/O and timers themselves, so there is
//! no thread for either, and an event is handled by the thread that it woke.

#[cfg(tokio_unstable)]
mod event_loop;
mod interrupt;
#[cfg(all(test, loom))]
mod models;
mod poller;
mod roles;

use std::sync::Arc;
use std::task::Waker;
use std::time::Instant;

#[cfg(tokio_unstable)]
pub(crate) use self::event_loop::{Host, LoopDriver};
pub(crate) use self::poller::{ClockHold, EventLimits, Poller};
use self::roles::{Role, Roles};
use super::pool::{Driver, Watch};
use super::timer::Resolution;
use crate::sys::alarm::Alarm;
use crate::sys::parker::Parker;
use crate::sys::sync::atomic::AtomicU8;
use crate::sys::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use crate::sys::sync::{Lock, Padded};
use crate::sys::time;

/// The values of [`Parking::state`]. The first three are also what it costs to unpark the worker.
const SLEEPER: u8 = Role::Sleeper as u8;
const STANDBY: u8 = Role::Standby as u8;
const POLLER: u8 = Role::Poller as u8;
const AWAKE: u8 = 3;
const NOTIFIED: u8 = 4;

pub(crate) struct Config {
    pub(crate) workers: usize,
    pub(crate) events: EventLimits,
    pub(crate) resolution: Resolution,
    /// The runtime does I/O, so one more descriptor makes no difference to the program.
    pub(crate) may_take_descriptor: bool,
    #[cfg(tokio_unstable)]
    pub(crate) host: Option<Arc<Host>>,
}

pub(crate) struct SystemDriver {
    poller: Arc<Poller>,
    workers: Box<[Padded<Parking>]>,
    /// `None` for a lone worker, which is always the poller.
    group: Option<Group>,
}

struct Parking {
    /// The role in which the worker waits, or that it has been unparked and should not.
    state: AtomicU8,
    parker: Parker,
}

struct Group {
    roles: Padded<Lock<Roles>>,
    /// What the standby waits on. It follows [`Roles::next_check`].
    alarm: Alarm,
}

impl Group {
    fn change_roles<R>(&self, change: impl FnOnce(&mut Roles) -> R) -> R {
        self.roles.with(|roles| {
            let planned = roles.next_check();
            let result = change(roles);
            if roles.next_check() != planned {
                self.alarm.set(roles.next_check());
            }
            result
        })
    }
}

impl SystemDriver {
    pub(crate) fn new(config: &Config) -> Self {
        let parking =
            |_| Padded(Parking { state: AtomicU8::new(AWAKE), parker: Parker::default() });
        let group = || Group {
            roles: Padded(Lock::new(Roles::new(config.workers))),
            alarm: Alarm::new(config.may_take_descriptor),
        };
        Self {
            poller: Poller::new(config),
            workers: (0..config.workers).map(parking).collect(),
            group: (config.workers > 1).then(group),
        }
    }

    #[inline]
    pub(crate) fn poller(&self) -> &Arc<Poller> {
        &self.poller
    }

    /// Waits once in `role`, and tells whether the worker has been unparked.
    fn wait(
        &self,
        worker: usize,
        role: Role,
        limit: Option<Instant>,
        woken: &mut Vec<Waker>,
    ) -> bool {
        let Parking { state, parker } = &*self.workers[worker];
        if state.compare_exchange(AWAKE, role as u8, AcqRel, Acquire).is_ok() {
            match (role, &self.group) {
                (Role::Poller, _) => {
                    self.poller.wait(limit, woken, || state.load(Acquire) == NOTIFIED)
                }
                (Role::Standby, Some(group)) => group.alarm.wait(),
                _ => drop(parker.park(None)),
            }
        }
        state.swap(AWAKE, AcqRel) == NOTIFIED
    }

    /// Ends the wait of `worker` in `role`, or else the next wait in that role.
    fn interrupt(&self, worker: usize, role: u8) {
        match (role, &self.group) {
            (SLEEPER, _) => self.workers[worker].parker.unpark(),
            (STANDBY, Some(group)) => group.alarm.interrupt(),
            (POLLER, _) => self.poller.interrupt(),
            _ => {}
        }
    }

    fn park_in_group(
        &self,
        group: &Group,
        worker: usize,
        woken: &mut Vec<Waker>,
        stranded: &dyn Fn() -> bool,
    ) -> Watch {
        let mut held: Option<Role> = None;
        let mut is_leaving = false;
        loop {
            let next = group.change_roles(|roles| {
                if held == Some(Role::Poller) {
                    self.poller.release();
                }
                roles.next(worker, held, is_leaving, time::now, stranded, || self.poller.claim())
            });
            if let Some((other, role)) = next.interrupt {
                self.interrupt(other, role as u8);
            }
            let Some((role, limit)) = next.wait else {
                return if next.is_unwatched { Watch::OnRequest } else { Watch::Settled };
            };
            held = Some(role);
            is_leaving = self.wait(worker, role, limit, woken) || !woken.is_empty();
        }
    }
}

impl Driver for SystemDriver {
    fn park(&self, worker: usize, woken: &mut Vec<Waker>, stranded: &dyn Fn() -> bool) -> Watch {
        if let Some(group) = &self.group {
            return self.park_in_group(group, worker, woken, stranded);
        }
        let claimed = self.poller.claim();
        debug_assert!(claimed, "only the worker polls");
        while !self.wait(worker, Role::Poller, None, woken) && woken.is_empty() {}
        self.poller.release();
        Watch::Settled
    }

    fn watch(&self) {
        let Some(group) = &self.group else { return };
        if let Some((other, role)) = group.change_roles(|roles| roles.watch(time::now())) {
            self.interrupt(other, role as u8);
        }
    }

    fn unpark(&self, worker: usize) {
        self.interrupt(worker, self.workers[worker].state.swap(NOTIFIED, AcqRel));
    }

    fn poll(&self, woken: &mut Vec<Waker>, is_busy: bool) {
        if self.poller.claim() {
            self.poller.poll(woken, is_busy);
            self.poller.release();
        } else if is_busy {
            self.poller.fire_paced_timers(woken);
        }
    }

    fn cost_to_unpark(&self, worker: usize) -> u8 {
        let state = self.workers[worker].state.load(Relaxed);
        if state < AWAKE { state } else { 0 }
    }

    fn finish(&self) {
        self.poller.shut_down();
    }
}
