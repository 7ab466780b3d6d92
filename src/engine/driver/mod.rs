//! The driver of a runtime's pool. Its parked workers wait for I/O and timers themselves, so an event
//! is handled by the thread that it woke.
//!
//! [`Poller`] is the wait for events, and `roles` decides which parked worker makes it. `lookout`
//! makes it for a runtime that has no worker at all.

mod interrupt;
mod lookout;
#[cfg(all(test, loom))]
mod models;
mod poller;
mod roles;

use std::sync::Arc;
use std::task::Waker;
use std::time::Instant;

pub(crate) use self::lookout::Home;
pub(crate) use self::poller::{ClockHold, EventLimits, Poller, interrupt_all, reap_orphans};
use self::roles::{Role, Roles};
use super::pool::Driver;
use super::timer::Resolution;
use crate::sys::alarm::Alarm;
use crate::sys::parker::Parker;
use crate::sys::per_process::Process;
use crate::sys::sync::{Lock, Padded};
use crate::sys::time;
use crate::sys::wait_word::{Site, WaitWord};

#[derive(Clone, Copy)]
pub(crate) struct Config {
    pub(crate) workers: usize,
    pub(crate) events: EventLimits,
    pub(crate) resolution: Resolution,
    /// The runtime does I/O, so one more descriptor makes no difference to the program.
    pub(crate) may_take_descriptor: bool,
    /// The chooser may have the timers fire in groups.
    pub(crate) may_group_timers: bool,
    /// The only process in which the driver works, if its sockets and timers have to outlast a `fork`.
    pub(crate) bound_to: Option<Process>,
}

impl Site for Role {
    const ALL: &'static [Self] = &[Self::Sleeper, Self::Standby, Self::Poller];
}

pub(crate) struct SystemDriver {
    poller: Arc<Poller>,
    workers: Box<[Padded<Parking>]>,
    /// `None` for a lone worker, which is always the poller.
    group: Option<Group>,
}

#[derive(Default)]
struct Parking {
    word: WaitWord<Role>,
    /// What a sleeper waits on.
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
    pub(crate) fn new(config: Config) -> Self {
        let group = || Group {
            roles: Padded(Lock::new(Roles::new(config.workers))),
            alarm: Alarm::new(config.may_take_descriptor),
        };
        Self {
            poller: Poller::new(config),
            workers: (0..config.workers).map(|_| Padded::default()).collect(),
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
        let Parking { word, parker } = &*self.workers[worker];
        if word.begin(role) {
            match (role, &self.group) {
                (Role::Poller, _) => self.poller.wait(limit, woken, || word.is_notified()),
                (Role::Standby, Some(group)) => group.alarm.wait(),
                _ => {
                    parker.park(None);
                }
            }
        }
        word.end()
    }

    /// Ends the wait of `worker` in `role`, or else the next wait in that role.
    fn interrupt(&self, worker: usize, role: Role) {
        match (role, &self.group) {
            (Role::Standby, Some(group)) => group.alarm.interrupt(),
            (Role::Poller, _) => self.poller.interrupt(),
            _ => self.workers[worker].parker.unpark(),
        }
    }

    fn park_in_group(
        &self,
        group: &Group,
        worker: usize,
        woken: &mut Vec<Waker>,
        stranded: &dyn Fn() -> bool,
    ) {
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
                self.interrupt(other, role);
            }
            let Some((role, limit)) = next.wait else { return };
            held = Some(role);
            is_leaving = self.wait(worker, role, limit, woken) || !woken.is_empty();
        }
    }
}

impl Driver for SystemDriver {
    fn park(&self, worker: usize, woken: &mut Vec<Waker>, stranded: &dyn Fn() -> bool) {
        if let Some(group) = &self.group {
            return self.park_in_group(group, worker, woken, stranded);
        }
        let claimed = self.poller.claim();
        debug_assert!(claimed, "only the worker polls");
        while !self.wait(worker, Role::Poller, None, woken) && woken.is_empty() {}
        self.poller.release();
    }

    fn unpark(&self, worker: usize) {
        if let Some(role) = self.workers[worker].word.notify() {
            self.interrupt(worker, role);
        }
    }

    fn poll(&self, woken: &mut Vec<Waker>, is_busy: bool) {
        if self.poller.claim() {
            self.poller.poll(woken, is_busy);
            self.poller.release();
        }
    }

    fn cost_to_unpark(&self, worker: usize) -> u8 {
        self.workers[worker].word.site().map_or(0, |role| role as u8)
    }

    fn finish(&self) {
        self.poller.shut_down();
    }
}
