//! epoll, directly: one system call per wait.
//!
//! The eventfd and the timerfd are edge-triggered, so neither is ever read. Each write to the one
//! and each expiry of the other is a new edge.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::time::Instant;
use std::{io, slice};

use libc::{c_int, epoll_event};

use super::os::millis;
use super::select::Named;
use super::timerfd::Timer;
use super::{
    Abilities, Backend, Event, Events, FAILED, Interest, Raw, Ready, Timeout, Trigger, Watch,
};
use crate::sys::check;
use crate::sys::sync::Lock;

pub(super) const NAMES: &[Named] = &[("epoll", || Ok(Box::new(Epoll::new()?)))];

const WAKE: usize = usize::MAX;
const TIMER: usize = usize::MAX - 1;

/// The timeout of a wait that only an event ends.
const FOR_EVER: c_int = -1;

struct Epoll {
    epoll: OwnedFd,
    wake: OwnedFd,
    timer: Lock<Timer>,
}

impl Epoll {
    fn new() -> io::Result<Self> {
        // SAFETY: these calls take no pointers, and each returns a new descriptor or -1.
        let backend = unsafe {
            let own = |fd: c_int| check(fd).map(|fd| OwnedFd::from_raw_fd(fd));
            Self {
                epoll: own(libc::epoll_create1(libc::EPOLL_CLOEXEC))?,
                wake: own(libc::eventfd(0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK))?,
                timer: Lock::default(),
            }
        };
        backend.add_own(backend.wake.as_raw_fd(), WAKE)?;
        // Now, so that a program that counts its descriptors sees none appear later.
        _ = backend.timer.with(|timer| timer.open(|fd| backend.add_own(fd, TIMER)));
        Ok(backend)
    }

    fn add_own(&self, fd: Raw, key: usize) -> io::Result<()> {
        self.add(fd, Watch { key, interest: Interest::READABLE, trigger: Trigger::Edge })
    }

    fn control(&self, operation: c_int, source: Raw, mut event: epoll_event) -> io::Result<()> {
        // SAFETY: the event outlives the call, and its data is a number, not a pointer.
        check(unsafe { libc::epoll_ctl(self.epoll.as_raw_fd(), operation, source, &mut event) })
            .map(drop)
    }

    /// Returns the part of `room` that the kernel has filled.
    #[inline]
    fn fetch<'a>(
        &self,
        room: &'a mut [MaybeUninit<epoll_event>],
        millis: c_int,
    ) -> io::Result<&'a [epoll_event]> {
        let (events, limit) = (room.as_mut_ptr().cast(), room.len().min(c_int::MAX as usize));
        // SAFETY: there is room for `limit` events, and the kernel writes as many as it returns.
        unsafe {
            let count = libc::epoll_wait(self.epoll.as_raw_fd(), events, limit as c_int, millis);
            Ok(slice::from_raw_parts(events, check(count)? as usize))
        }
    }

    /// Sees to it that a wait ends by `deadline`, and returns the timeout to give it.
    fn prepare_for(&self, deadline: Instant) -> c_int {
        self.timer.with(|timer| {
            if timer.expires_by(deadline) {
                return FOR_EVER;
            }
            let left = deadline.saturating_duration_since(Instant::now());
            let is_set = !left.is_zero() && timer.set(deadline, left, |fd| self.add_own(fd, TIMER));
            if is_set { FOR_EVER } else { millis(left) }
        })
    }
}

impl Backend for Epoll {
    fn abilities(&self) -> Abilities {
        Abilities { has_edges: true, has_levels: true, reports_read_closed: true }
    }

    fn add(&self, source: Raw, watch: Watch) -> io::Result<()> {
        self.control(libc::EPOLL_CTL_ADD, source, request(watch))
    }

    fn modify(&self, source: Raw, watch: Watch) -> io::Result<()> {
        self.control(libc::EPOLL_CTL_MOD, source, request(watch))
    }

    fn delete(&self, source: Raw) -> io::Result<()> {
        self.control(libc::EPOLL_CTL_DEL, source, epoll_event { events: 0, u64: 0 })
    }

    fn wait(&self, events: &mut Events, timeout: Timeout) -> io::Result<()> {
        let (room, found) = events.begin(Box::<[epoll_event]>::new_uninit_slice);
        loop {
            let millis = match timeout {
                Timeout::Zero => 0,
                Timeout::At(deadline) => self.prepare_for(deadline),
                Timeout::About(_) => timeout.left().map_or(FOR_EVER, millis),
                Timeout::Never => FOR_EVER,
            };
            let fetched = match self.fetch(room, millis) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                result => result?,
            };
            let mut done = fetched.is_empty() || millis == 0;
            for event in fetched {
                match event.u64 as usize {
                    WAKE => done = true,
                    TIMER => {
                        // It may have been set for an earlier wait, whose deadline was nearer.
                        let expired = self.timer.with(Timer::take_deadline);
                        done |= matches!(timeout, Timeout::At(at) if Some(at) <= expired);
                    }
                    key => found.push(Event::new(key, readiness(event.events))),
                }
            }
            if done || !found.is_empty() {
                return Ok(());
            }
        }
    }

    #[cfg(tokio_unstable)]
    fn descriptor(&self) -> Option<Raw> {
        Some(self.epoll.as_raw_fd())
    }

    fn wake(&self) -> io::Result<()> {
        // SAFETY: the call takes no pointer. The count has 64 bits, so it never fills up.
        check(unsafe { libc::eventfd_write(self.wake.as_raw_fd(), 1) }).map(drop)
    }
}

fn request(watch: Watch) -> epoll_event {
    let mut flags = match watch.trigger {
        Trigger::Level => 0,
        Trigger::Edge => libc::EPOLLET,
        Trigger::Once => libc::EPOLLONESHOT,
    };
    if watch.interest.is_readable() {
        flags |= libc::EPOLLIN | libc::EPOLLRDHUP;
    }
    if watch.interest.is_writable() {
        flags |= libc::EPOLLOUT;
    }
    if watch.interest.is_priority() {
        flags |= libc::EPOLLPRI | libc::EPOLLRDHUP;
    }
    epoll_event { events: flags as u32, u64: watch.key as u64 }
}

#[inline]
fn readiness(flags: u32) -> Ready {
    let has = |flag: c_int| flags & flag as u32 != 0;
    Ready::READABLE.when(has(libc::EPOLLIN))
        | Ready::WRITABLE.when(has(libc::EPOLLOUT))
        | (Ready::PRIORITY | Ready::READABLE).when(has(libc::EPOLLPRI))
        | Ready::READ_CLOSED.when(has(libc::EPOLLRDHUP))
        | Ready::CLOSED.when(has(libc::EPOLLHUP))
        | FAILED.when(has(libc::EPOLLERR))
}
