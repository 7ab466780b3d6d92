//! The reactor of the current runtime.

use std::io;
use std::sync::Arc;
use std::task::Waker;

use super::current::{try_with_current, with_current};
use super::global::global;
use super::{Runtime, with_entered};
use crate::engine::driver::{Home, Poller};
use crate::engine::reactor::Reactor;

impl Runtime {
    /// The poller that serves the runtime's sockets, or `None` where strict mode allows none.
    fn io_poller(&self) -> Option<&Arc<Poller>> {
        if self.strict.is_some_and(|enabled| !enabled.io) {
            return None;
        }
        // Workers that the program parks cannot wait for I/O, so the global runtime does it for them.
        self.poller().or_else(|| global()?.poller())
    }

    fn reactor(&self) -> Option<io::Result<Arc<Reactor>>> {
        Some(self.io_poller()?.reactor().cloned())
    }
}

#[track_caller]
pub(crate) fn current_reactor() -> io::Result<Arc<Reactor>> {
    with_current(|runtime| runtime.reactor()).expect(
        "A Tokio 1.x context was found, but IO is disabled. Call `enable_io` on the runtime \
         builder to enable IO.",
    )
}

/// Like [`current_reactor`], but `None` where that panics or fails.
pub(crate) fn try_current_reactor() -> Option<Arc<Reactor>> {
    try_with_current(|runtime| runtime.reactor())??.ok()
}

/// For what an earlier global runtime has served, so this is not strict mode.
pub(crate) fn global_reactor() -> io::Result<Arc<Reactor>> {
    global().and_then(|runtime| runtime.reactor()).expect("there is a global runtime")
}

/// Where [`current_reactor`] is polled.
pub(crate) fn current_home() -> Home {
    try_with_current(|runtime| runtime.io_poller().map(Home::new)).flatten().unwrap_or_default()
}

/// Like [`current_home`], but a thread that has entered no runtime gets `origin` while that lasts.
pub(crate) fn home_or(origin: &Home) -> Home {
    with_entered(|entered| entered?.io_poller().map(Home::new))
        .or_else(|| origin.share())
        .unwrap_or_else(current_home)
}

/// Notes that `waker` waits for an event of `home`, which then comes even if that stands still.
pub(crate) fn keep_served(home: &mut Home, waker: &Waker) {
    let is_home = |runtime: &Arc<Runtime>| runtime.poller().is_some_and(|poller| home.is(poller));
    if !with_entered(|entered| entered.is_some_and(is_home)) {
        home.await_elsewhere(waker);
    }
}
