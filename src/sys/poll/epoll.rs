//! epoll, directly: one system call per wait.
//!
//! The eventfd and the timerfd are edge-triggered, so neither is ever read. Each write to the one
//! and each expiry of the other is a new edge.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};
use rustix::event::{EventfdFlags, eventfd};
use rustix::io::Errno;

use super::os::borrow;
use super::select::Named;
use super::timerfd::{Timer, timespec};
use super::{Abilities, Backend, Event, Events, FAILED, Raw, Ready, Timeout, Trigger, Watch};
use crate::sys::sync::Lock;

pub(super) const NAMES: &[Named] = &[("epoll", || Ok(Box::new(Epoll::new()?)))];

const WAKE: usize = usize::MAX;
const TIMER: usize = usize::MAX - 1;

struct Epoll {
    epoll: OwnedFd,
    wake: OwnedFd,
    timer: Lock<Timer>,
}

impl Epoll {
    fn new() -> io::Result<Self> {
        let backend = Self {
            epoll: epoll::create(CreateFlags::CLOEXEC)?,
            wake: eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?,
            timer: Lock::default(),
        };
        backend.add_own(backend.wake.as_fd(), WAKE)?;
        // Now, so that a program that counts its descriptors sees none appear later.
        _ = backend.timer.with(|timer| timer.open(|fd| backend.add_own(fd, TIMER)).map(drop));
        Ok(backend)
    }

    fn add_own(&self, fd: BorrowedFd<'_>, key: usize) -> io::Result<()> {
        Ok(epoll::add(&self.epoll, fd, data(key), EventFlags::IN | EventFlags::ET)?)
    }

    /// Sees to it that a wait ends by `deadline`, and returns the timeout that it needs, if any.
    fn prepare_for(&self, deadline: Instant) -> Option<Duration> {
        self.timer.with(|timer| {
            if timer.expires_by(deadline) {
                return None;
            }
            let left = deadline.saturating_duration_since(Instant::now());
            let is_set = !left.is_zero() && timer.set(deadline, left, |fd| self.add_own(fd, TIMER));
            if is_set { None } else { Some(left.min(Timeout::LONGEST)) }
        })
    }
}

impl Backend for Epoll {
    fn abilities(&self) -> Abilities {
        Abilities { has_edges: true, has_levels: true, reports_read_closed: true }
    }

    fn add(&self, source: Raw, watch: Watch) -> io::Result<()> {
        borrow(source, |fd| Ok(epoll::add(&self.epoll, fd, data(watch.key), request(watch))?))
    }

    fn modify(&self, source: Raw, watch: Watch) -> io::Result<()> {
        borrow(source, |fd| Ok(epoll::modify(&self.epoll, fd, data(watch.key), request(watch))?))
    }

    fn delete(&self, source: Raw) -> io::Result<()> {
        borrow(source, |fd| Ok(epoll::delete(&self.epoll, fd)?))
    }

    fn wait(&self, events: &mut Events, timeout: Timeout) -> io::Result<()> {
        let (Buffer(room), found) = events.begin(|limit| Buffer(Box::new_uninit_slice(limit)));
        loop {
            let left = match timeout {
                Timeout::At(deadline) => self.prepare_for(deadline),
                _ => timeout.left(),
            };
            let fetched = match epoll::wait(&self.epoll, &mut room[..], left.map(timespec).as_ref())
            {
                Err(Errno::INTR) => continue,
                result => result?.0,
            };
            let mut done = fetched.is_empty() || left == Some(Duration::ZERO);
            for event in fetched {
                match event.data.u64() as usize {
                    WAKE => done = true,
                    TIMER => {
                        // It may have been set for an earlier wait, whose deadline was nearer.
                        let expired = self.timer.with(Timer::take_deadline);
                        done |= matches!(timeout, Timeout::At(at) if Some(at) <= expired);
                    }
                    key => found.push(Event::new(key, readiness(event.flags))),
                }
            }
            if done || !found.is_empty() {
                return Ok(());
            }
        }
    }

    #[cfg(tokio_unstable)]
    fn descriptor(&self) -> Option<Raw> {
        Some(super::raw(&self.epoll))
    }

    fn wake(&self) -> io::Result<()> {
        // The count has 64 bits, so it never fills up.
        rustix::io::write(&self.wake, &1_u64.to_ne_bytes())?;
        Ok(())
    }
}

struct Buffer(Box<[MaybeUninit<epoll::Event>]>);

#[allow(unsafe_code)]
// SAFETY: an event's data could be a pointer, but here it is always a key.
unsafe impl Send for Buffer {}

fn data(key: usize) -> EventData {
    EventData::new_u64(key as u64)
}

fn request(watch: Watch) -> EventFlags {
    let mut flags = match watch.trigger {
        Trigger::Level => EventFlags::empty(),
        Trigger::Edge => EventFlags::ET,
        Trigger::Once => EventFlags::ONESHOT,
    };
    if watch.interest.is_readable() {
        flags |= EventFlags::IN | EventFlags::RDHUP;
    }
    if watch.interest.is_writable() {
        flags |= EventFlags::OUT;
    }
    // Miri has no urgent data, and stops at the flag.
    if watch.interest.is_priority() && !cfg!(miri) {
        flags |= EventFlags::PRI | EventFlags::RDHUP;
    }
    flags
}

#[inline]
fn readiness(flags: EventFlags) -> Ready {
    Ready::READABLE.when(flags.contains(EventFlags::IN))
        | Ready::WRITABLE.when(flags.contains(EventFlags::OUT))
        | (Ready::PRIORITY | Ready::READABLE).when(flags.contains(EventFlags::PRI))
        | Ready::READ_CLOSED.when(flags.contains(EventFlags::RDHUP))
        | Ready::CLOSED.when(flags.contains(EventFlags::HUP))
        | FAILED.when(flags.contains(EventFlags::ERR))
}
