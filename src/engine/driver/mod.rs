//! The host of a runtime's pool. Its parked workers wait for I/O and timers themselves, so there is
//! no thread for either, and an event is handled by the thread that it woke.

#[cfg(all(test, loom))]
mod models;
mod poller;
mod roles;

use std::sync::Arc;
use std::task::Waker;
use std::time::Instant;

pub(crate) use self::poller::{ClockHold, EventLimits, Poller};
use self::roles::{Role, Roles};
use super::pool::Host;
use crate::sys::alarm::Alarm;
use crate::sys::bell::Bell;
use crate::sys::sync::atomic::AtomicU8;
use crate::sys::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use crate::sys::sync::{Lock, Padded};

/// The values of [`Seat::place`]. The first three are also what it costs to unpark the worker.
const SLEEPER: u8 = Role::Sleeper as u8;
const WATCHER: u8 = Role::Watcher as u8;
const POLLER: u8 = Role::Poller as u8;
const AWAKE: u8 = 3;
const CALLED: u8 = 4;

pub(crate) struct Driver {
    poller: Arc<Poller>,
    seats: Box<[Padded<Seat>]>,
    /// `None` for a lone worker, which is always the poller.
    team: Option<Team>,
}

struct Seat {
    /// Where the worker waits, or that it has been called and should not.
    place: AtomicU8,
    bell: Bell,
}

struct Team {
    roles: Padded<Lock<Roles>>,
    alarm: Alarm,
}

impl Driver {
    pub(crate) fn new(workers: usize, limits: EventLimits) -> Self {
        let seat = |_| Padded(Seat { place: AtomicU8::new(AWAKE), bell: Bell::default() });
        let team = || Team { roles: Padded(Lock::new(Roles::new(workers))), alarm: Alarm::new() };
        Self {
            poller: Poller::new(workers, limits),
            seats: (0..workers).map(seat).collect(),
            team: (workers > 1).then(team),
        }
    }

    #[inline]
    pub(crate) fn poller(&self) -> &Arc<Poller> {
        &self.poller
    }

    /// Waits once in `role`, and tells whether the worker has been called.
    fn wait(
        &self,
        worker: usize,
        role: Role,
        limit: Option<Instant>,
        woken: &mut Vec<Waker>,
    ) -> bool {
        let seat = &self.seats[worker];
        if seat.place.compare_exchange(AWAKE, role as u8, AcqRel, Acquire).is_ok() {
            match (role, &self.team) {
                (Role::Poller, _) => {
                    self.poller.wait(limit, woken, || seat.place.load(Acquire) == CALLED)
                }
                (Role::Watcher, Some(team)) => team.alarm.wait(),
                _ => drop(seat.bell.wait(None)),
            }
        }
        seat.place.swap(AWAKE, AcqRel) == CALLED
    }

    /// Ends the wait of `worker` at `place`, or else the next wait there.
    fn disturb(&self, worker: usize, place: u8) {
        match (place, &self.team) {
            (SLEEPER, _) => self.seats[worker].bell.ring(),
            (WATCHER, Some(team)) => team.alarm.ring(),
            (POLLER, _) => self.poller.interrupt(),
            _ => {}
        }
    }

    fn park_in_team(
        &self,
        team: &Team,
        worker: usize,
        woken: &mut Vec<Waker>,
        stranded: &dyn Fn() -> bool,
    ) {
        let mut held: Option<Role> = None;
        let mut leaving = false;
        loop {
            let (next, stand_in) = team.roles.with(|roles| {
                match held {
                    None => roles.arrive(&team.alarm),
                    Some(role) => roles.resign(worker, role),
                }
                if held == Some(Role::Poller) {
                    self.poller.release();
                }
                // A watcher takes a look that is due even if it is leaving: its alarm has been spent.
                let may_look = held == Some(Role::Watcher) || (held.is_some() && !leaving);
                if (may_look && roles.take_look(&team.alarm) && stranded()) || leaving {
                    return (None, roles.depart(&team.alarm));
                }
                let next = roles.assign(worker, || self.poller.claim());
                // A watcher that has become the poller needs a successor.
                let promoted = held == Some(Role::Watcher) && next.0 == Role::Poller;
                (Some(next), if promoted { roles.stand_in() } else { None })
            });
            if let Some((other, role)) = stand_in {
                self.disturb(other, role as u8);
            }
            let Some((role, limit)) = next else { return };
            held = Some(role);
            leaving = self.wait(worker, role, limit, woken) || !woken.is_empty();
        }
    }
}

impl Host for Driver {
    fn park(&self, worker: usize, woken: &mut Vec<Waker>, stranded: &dyn Fn() -> bool) {
        if let Some(team) = &self.team {
            return self.park_in_team(team, worker, woken, stranded);
        }
        let claimed = self.poller.claim();
        debug_assert!(claimed, "only the worker polls");
        while !self.wait(worker, Role::Poller, None, woken) && woken.is_empty() {}
        self.poller.release();
    }

    fn unpark(&self, worker: usize) {
        self.disturb(worker, self.seats[worker].place.swap(CALLED, AcqRel));
    }

    fn poll(&self, woken: &mut Vec<Waker>) {
        if self.poller.claim() {
            self.poller.poll(woken);
            self.poller.release();
        }
    }

    fn cost_to_unpark(&self, worker: usize) -> u8 {
        let place = self.seats[worker].place.load(Relaxed);
        if place < AWAKE { place } else { 0 }
    }

    fn finish(&self) {
        self.poller.shut_down();
    }
}
