//! Unix signals as streams.
//!
//! ```
//! use tokaido::signal::unix::{SignalKind, signal};
//!
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! let mut hangups = signal(SignalKind::hangup())?;
//! # unsafe { libc::raise(libc::SIGHUP) };
//! hangups.recv().await;
//! println!("reloading the configuration");
//! # Ok(())
//! # }
//! ```

mod relay;

use std::ffi::c_int;
use std::future::poll_fn;
use std::io;
use std::task::{Context, Poll, Waker};

use super::listener::Listener;
use crate::engine::driver::Home;
use crate::engine::{coop, runtime};
use crate::sys;
use crate::sys::per_process::Process;

/// Which signal to listen for.
///
/// # Examples
///
/// ```
/// use tokaido::signal::unix::SignalKind;
///
/// assert_eq!(SignalKind::from_raw(libc::SIGTERM), SignalKind::terminate());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SignalKind(c_int);

macro_rules! named_kinds {
    ($($(#[$attribute:meta])* $name:ident = $signal:ident;)*) => {$(
        $(#[$attribute])*
        pub const fn $name() -> Self {
            Self(libc::$signal)
        }
    )*};
}

impl SignalKind {
    /// The signal with this number, for one that has no name here.
    pub const fn from_raw(signum: c_int) -> Self {
        Self(signum)
    }

    /// The signal's number.
    pub const fn as_raw_value(&self) -> c_int {
        self.0
    }

    named_kinds! {
        /// `SIGALRM`: a timer of the process has expired.
        alarm = SIGALRM;
        /// `SIGCHLD`: a child has ended, stopped or continued.
        child = SIGCHLD;
        /// `SIGHUP`: the terminal is gone. Daemons take it as a request to reload.
        hangup = SIGHUP;
        /// `SIGINFO`: the user asks for a progress report, usually with Ctrl-T.
        #[cfg(any(
            target_os = "macos",
            target_os = "freebsd",
            target_os = "netbsd",
            target_os = "openbsd",
            target_os = "dragonfly",
            target_os = "illumos"
        ))]
        info = SIGINFO;
        /// `SIGINT`: Ctrl-C.
        interrupt = SIGINT;
        /// `SIGIO`: a descriptor in asynchronous mode is ready.
        io = SIGIO;
        /// `SIGPIPE`: the process wrote to a pipe or socket that nobody reads.
        pipe = SIGPIPE;
        /// `SIGQUIT`: a request to end with a core dump, usually from Ctrl-\\.
        quit = SIGQUIT;
        /// `SIGTERM`: a request to end, as service managers and `kill` send it.
        terminate = SIGTERM;
        /// `SIGUSR1`, which means what the program likes.
        user_defined1 = SIGUSR1;
        /// `SIGUSR2`, which means what the program likes.
        user_defined2 = SIGUSR2;
        /// `SIGWINCH`: the terminal has a new size.
        window_change = SIGWINCH;
    }
}

impl From<c_int> for SignalKind {
    fn from(signum: c_int) -> Self {
        Self(signum)
    }
}

impl From<SignalKind> for c_int {
    fn from(kind: SignalKind) -> Self {
        kind.0
    }
}

/// Starts to listen for a signal.
///
/// The first call for a kind replaces its default action for the life of the process: after
/// `signal(SignalKind::terminate())`, `SIGTERM` never ends it again. A handler that was installed
/// earlier still runs.
///
/// # Errors
///
/// Fails if there is no such signal, or it is one that cannot be handled safely: `SIGKILL`,
/// `SIGSTOP`, `SIGILL`, `SIGFPE` and `SIGSEGV`.
///
/// # Panics
///
/// With `TOKAIDO_STRICT=1`, this panics outside a runtime that has I/O enabled.
///
/// # Examples
///
/// Make the listeners at the start of the program. A signal that comes before then still has its
/// default action.
///
/// ```
/// use tokaido::signal::unix::{SignalKind, signal};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut terminate = signal(SignalKind::terminate())?;
/// let mut interrupt = signal(SignalKind::interrupt())?;
/// # unsafe { libc::raise(libc::SIGTERM) };
///
/// let cause = tokaido::select! {
///     _ = terminate.recv() => "SIGTERM",
///     _ = interrupt.recv() => "SIGINT",
/// };
/// assert_eq!(cause, "SIGTERM");
/// # Ok(())
/// # }
/// ```
#[track_caller]
pub fn signal(kind: SignalKind) -> io::Result<Signal> {
    relay::attach(runtime::current_reactor()?)?;
    Signal::listen(kind, runtime::current_home())
}

/// The arrivals of one signal, from the call of [`signal`] on. Every listener gets each of them.
///
/// Arrivals that come before the next receive count as one. The stream outlives the runtime that
/// made it, and works under any executor. In a child of `fork`, an inherited stream gets the
/// child's signals from its first poll there.
///
/// ```
/// use tokaido::signal::unix::{SignalKind, signal};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut resizes = signal(SignalKind::window_change())?;
/// # unsafe { libc::raise(libc::SIGWINCH) };
/// let mut terminations = signal(SignalKind::terminate())?;
/// tokaido::select! {
///     _ = resizes.recv() => println!("redrawing"),
///     _ = terminations.recv() => println!("leaving"),
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
#[must_use = "a listener does nothing until it is polled"]
pub struct Signal {
    listener: Listener,
    kind: SignalKind,
    owner: Process,
    /// The runtime that passes signals on to it, unless it is polled in another.
    home: Home,
}

impl Signal {
    fn listen(kind: SignalKind, home: Home) -> io::Result<Self> {
        let listener = Listener::new(sys::signal::install(kind.0)?);
        Ok(Self { listener, kind, owner: Process::current(), home })
    }

    /// Waits for the next arrival. The stream has no end, so this is never `None`.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe: an arrival is used up only by a call that completes.
    ///
    /// # Examples
    ///
    /// Make the listener before the loop. One that is made in each round misses the signals that
    /// come between two rounds.
    ///
    /// ```
    /// use tokaido::signal::unix::{SignalKind, signal};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut reload = signal(SignalKind::hangup())?;
    /// let mut stop = signal(SignalKind::terminate())?;
    /// let mut reloads = 0;
    /// # unsafe { libc::raise(libc::SIGHUP) };
    /// loop {
    ///     tokaido::select! {
    ///         _ = reload.recv() => reloads += 1,
    ///         _ = stop.recv() => break,
    ///     }
    ///     # unsafe { libc::raise(libc::SIGTERM) };
    /// }
    /// println!("reloaded {reloads} times");
    /// # Ok(())
    /// # }
    /// ```
    pub async fn recv(&mut self) -> Option<()> {
        poll_fn(|cx| self.poll_recv(cx)).await
    }

    /// [`recv`](Self::recv), for a future that is written by hand. Wakes only its latest caller.
    pub fn poll_recv(&mut self, cx: &mut Context<'_>) -> Poll<Option<()>> {
        if !self.owner.is_current() {
            // Only a lack of descriptors can fail this, and then the next poll tries again.
            if let Ok(own) = Self::listen(self.kind, Home::default()) {
                *self = own;
            }
        }
        let poll = self.listener.poll(cx).map(Some);
        if poll.is_pending() {
            self.find_relay(cx.waker());
        }
        poll
    }

    /// Sees to it that some runtime passes the next signal on.
    fn find_relay(&mut self, waker: &Waker) {
        let is_in_runtime = runtime::with_entered(|entered| entered.is_some());
        if !is_in_runtime && !self.home.is_gone() {
            self.home.await_elsewhere(waker);
        } else if is_in_runtime || coop::is_waiting(waker) {
            // If this runtime cannot help, as in its shutdown, there is no error to give: any other
            // relay will do.
            _ = runtime::try_current_reactor().map(relay::attach);
        }
    }
}
