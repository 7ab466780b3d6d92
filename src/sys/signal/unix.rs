//! A handler may take no lock, so it only sets a flag and writes a byte to a socket.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::sys::descriptor::set_nonblocking;
use crate::sys::per_process::{PerProcess, Process};

/// The ends that handlers write to and that reactors read from. They are never closed.
static SOCKETS: PerProcess<(UnixStream, UnixStream)> = PerProcess::new();

static HANDLED: PerProcess<Mutex<Vec<Handled>>> = PerProcess::new();

struct Handled {
    signal: c_int,
    pending: Arc<AtomicBool>,
    count: Arc<AtomicUsize>,
}

/// Handles `signal` from now on, for the life of the process, and returns its count of arrivals,
/// which [`count_pending`] advances.
pub(crate) fn install(signal: c_int) -> io::Result<Arc<AtomicUsize>> {
    if signal <= 0 || signal_hook_registry::FORBIDDEN.contains(&signal) {
        return Err(io::Error::other(format!("Refusing to register signal {signal}")));
    }
    #[cfg(target_os = "linux")]
    if signal > libc::SIGRTMAX() {
        return Err(io::Error::other("signal too large"));
    }
    let mut handled = handled();
    if let Some(known) = handled.iter().find(|known| known.signal == signal) {
        return Ok(known.count.clone());
    }
    let (sender, _) = sockets()?;
    let pending = Arc::new(AtomicBool::new(false));
    let (flag, owner) = (pending.clone(), Process::current());
    let handler = move || {
        // A child of `fork` inherits the handler, but the socket is its parent's.
        if owner.is_current() {
            flag.store(true, Ordering::SeqCst);
            // If the socket is full, the bytes in it will do.
            let _ = (&*sender).write(&[0]);
        }
    };
    // SAFETY: the handler is async-signal-safe: atomic operations and one non-blocking write. It
    // cannot panic, and the registry preserves `errno` around it.
    unsafe { signal_hook_registry::register(signal, handler) }?;
    let count = Arc::<AtomicUsize>::default();
    handled.push(Handled { signal, pending, count: count.clone() });
    Ok(count)
}

/// Counts each signal that has arrived since the last call.
///
/// Counting here and not in the handler lets a listener that is made in between get the signal, as
/// on tokio. A loop that makes a new listener in each round relies on that.
pub(crate) fn count_pending() {
    for signal in handled().iter() {
        if signal.pending.swap(false, Ordering::SeqCst) {
            signal.count.fetch_add(1, Ordering::SeqCst);
        }
    }
}

/// The socket that becomes readable when a signal is pending.
pub(crate) fn arrivals() -> io::Result<&'static UnixStream> {
    sockets().map(|(_, receiver)| receiver)
}

fn handled() -> MutexGuard<'static, Vec<Handled>> {
    HANDLED.get_or_init(Mutex::default).lock().unwrap_or_else(PoisonError::into_inner)
}

fn sockets() -> io::Result<&'static (UnixStream, UnixStream)> {
    if let Some(sockets) = SOCKETS.get() {
        return Ok(sockets);
    }
    let (sender, receiver) = UnixStream::pair()?;
    // std's method uses an `ioctl`, which a sandbox that was made for tokio may refuse.
    set_nonblocking(sender.as_fd(), true)?;
    set_nonblocking(receiver.as_fd(), true)?;
    Ok(SOCKETS.get_or_init(|| (sender, receiver)))
}
