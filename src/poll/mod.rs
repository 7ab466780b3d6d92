//! Waiting for many sockets in a loop of your own, with no runtime.
//!
//! [`PollSet`] is used like `select` or poll(2): name the sockets, wait, and handle the ready ones.
//! But it keeps its registrations in the kernel, so a wait costs what is ready, not what is watched.
//!
//! ```
//! use std::net::UdpSocket;
//! use std::sync::Arc;
//! use std::time::Duration;
//! use tokaido::poll::PollSet;
//!
//! # fn main() -> std::io::Result<()> {
//! let quiet = Arc::new(UdpSocket::bind("127.0.0.1:0")?);
//! let busy = Arc::new(UdpSocket::bind("127.0.0.1:0")?);
//! quiet.send_to(b"ping", busy.local_addr()?)?;
//!
//! let mut set = PollSet::new()?;
//! set.prepare(&[quiet, busy], &[])?;
//! let events = set.events(Some(Duration::from_secs(60)))?;
//! assert_eq!(events.readable(), [1]);
//! # Ok(())
//! # }
//! ```

mod members;

use std::time::{Duration, Instant};
use std::{fmt, io};

use members::Members;

use crate::sys::poll::{AsSource, Timeout};

/// A set of sockets to wait for.
///
/// It is level-triggered: a socket is reported by every wait for as long as it is ready.
///
/// ```
/// use std::net::{TcpListener, TcpStream};
/// use std::sync::Arc;
/// use std::time::Duration;
/// use tokaido::poll::PollSet;
///
/// let listeners = [Arc::new(TcpListener::bind("127.0.0.1:0")?)];
/// let mut set = PollSet::new()?;
/// set.prepare(&listeners, &[])?;
/// assert!(set.events(Some(Duration::ZERO))?.readable().is_empty());
///
/// let client = TcpStream::connect(listeners[0].local_addr()?)?;
/// let ready = set.events(None)?.readable()[0];
/// assert_eq!(listeners[ready].accept()?.1, client.local_addr()?);
/// # std::io::Result::Ok(())
/// ```
pub struct PollSet {
    /// `None` once it is closed.
    members: Option<Members>,
}

impl PollSet {
    /// Makes an empty set. Its own descriptors are close-on-exec.
    ///
    /// # Errors
    ///
    /// If the process is out of descriptors, or `TOKAIDO_BACKEND` names no backend.
    pub fn new() -> io::Result<Self> {
        Ok(Self { members: Some(Members::new()?) })
    }

    /// Says which sockets the next waits are for. `S` is `AsFd`, or `AsSocket` on Windows.
    ///
    /// Only the difference from the last call reaches the kernel, so a new order makes no system
    /// call. A socket may be in both lists, and in either more than once.
    ///
    /// The set keeps a clone of each socket until a later call omits it, or until it is closed. So
    /// use a shared handle, such as `Arc<TcpStream>`, and expect a socket that you have dropped to
    /// stay open until then.
    ///
    /// # Errors
    ///
    /// If the set is closed, or the kernel refuses a socket. The set is then left empty.
    pub fn prepare<S>(&mut self, readers: &[S], writers: &[S]) -> io::Result<()>
    where
        S: AsSource + Clone + Send + 'static,
    {
        self.members()?.replace(readers, writers)
    }

    /// Waits until a socket is ready or `timeout` has passed, and says which are ready.
    ///
    /// `None` waits for ever, and zero does not wait. A signal neither ends the wait nor prolongs it.
    ///
    /// # Errors
    ///
    /// If the set is closed, or the kernel refuses the wait.
    #[inline]
    pub fn events(&mut self, timeout: Option<Duration>) -> io::Result<Events> {
        let timeout = match timeout {
            Some(Duration::ZERO) => Timeout::Zero,
            Some(time) => Instant::now().checked_add(time).map_or(Timeout::Never, Timeout::At),
            None => Timeout::Never,
        };
        self.members()?.wait(timeout)
    }

    /// Lets go of every socket, and closes the set's own descriptors, as dropping it would.
    ///
    /// From then on [`prepare`](Self::prepare) and [`events`](Self::events) give an error.
    pub fn close(&mut self) {
        self.members = None;
    }

    fn members(&mut self) -> io::Result<&mut Members> {
        self.members.as_mut().ok_or_else(|| io::Error::other("the PollSet is closed"))
    }
}

impl fmt::Debug for PollSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PollSet")
            .field("sockets", &self.members.as_ref().map_or(0, Members::len))
            .field("closed", &self.members.is_none())
            .finish()
    }
}

/// The sockets that a wait found ready. Both lists are empty if it timed out.
///
/// Ready means that the call would not block. That includes the end of the stream and errors, such
/// as a failed connect: make the call to learn which it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Events {
    readable: Vec<usize>,
    writable: Vec<usize>,
}

impl Events {
    /// Ascending indexes into the prepared readers.
    pub fn readable(&self) -> &[usize] {
        &self.readable
    }

    /// Ascending indexes into the prepared writers.
    pub fn writable(&self) -> &[usize] {
        &self.writable
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/polling.md")]
struct Manual;
