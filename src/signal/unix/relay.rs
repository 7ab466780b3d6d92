//! Carries the news of a signal from its handler to the listeners, with no thread of its own.
//!
//! Each reactor on which somebody listens watches the handlers' socket. Whichever of them empties it
//! wakes the listeners of the whole process.

use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};

use crate::engine::coop::{self, Budget};
use crate::engine::reactor::{Direction, Reactor, Registration};
use crate::signal::listener;
use crate::sys::per_process::PerProcess;
use crate::sys::poll::{Interest, raw};
use crate::sys::signal;

/// One for each reactor, until that shuts down.
static RELAYS: PerProcess<Mutex<Vec<Arc<Relay>>>> = PerProcess::new();

/// It is its own waker: the thread that drives the reactor does the work in place.
struct Relay {
    registration: Registration,
    socket: &'static UnixStream,
}

/// Sees to it that `reactor` passes signals on.
pub(super) fn attach(reactor: Arc<Reactor>) -> io::Result<()> {
    let mut relays = relays();
    if relays.iter().any(|relay| std::ptr::eq(relay.registration.reactor(), &*reactor)) {
        return Ok(());
    }
    let socket = signal::arrivals()?;
    let registration = Registration::new(reactor, raw(socket))?;
    registration.watch(Interest::READABLE)?;
    let relay = Arc::new(Relay { registration, socket });
    relays.push(relay.clone());
    drop(relays);
    relay.wake();
    Ok(())
}

impl Relay {
    /// Empties the socket, and waits for more. Is ready only when it can do so no longer.
    fn poll_drain(&self, cx: &mut Context<'_>) -> Poll<()> {
        let mut read = || { self.socket }.read(&mut [0; 256]);
        loop {
            let result =
                std::task::ready!(self.registration.poll_io(cx, Direction::Read, &mut read));
            if !matches!(result, Ok((1.., _))) {
                return Poll::Ready(());
            }
        }
    }
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        let waker = Waker::from(self.clone());
        let drain = || self.poll_drain(&mut Context::from_waker(&waker));
        let running = coop::with_budget(Budget::UNLIMITED, drain).is_pending();
        signal::count_pending();
        if running {
            listener::wake_due();
        } else {
            // The reactor has shut down. Each listener polls again, and so finds one that runs.
            relays().retain(|relay| !Arc::ptr_eq(relay, &self));
            listener::wake_if(|_| true);
        }
    }
}

fn relays() -> MutexGuard<'static, Vec<Arc<Relay>>> {
    RELAYS.get_or_init(Mutex::default).lock().unwrap_or_else(PoisonError::into_inner)
}
