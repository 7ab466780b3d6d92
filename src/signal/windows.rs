//! The console's control events as streams.
//!
//! An event for which no listener exists takes its default course, and ends the process.
//!
//! ```no_run
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! let mut breaks = tokaido::signal::windows::ctrl_break()?;
//! while breaks.recv().await.is_some() {
//!     println!("still working");
//! }
//! # Ok(())
//! # }
//! ```

use std::future::poll_fn;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll};

use super::listener::{self, Listener};
use crate::sys::signal::{ConsoleEvent, install};

/// Each event's count. Every further reference to one is a listener's.
static ARRIVALS: LazyLock<[Arc<AtomicUsize>; ConsoleEvent::COUNT]> =
    LazyLock::new(Default::default);

fn listen(event: ConsoleEvent) -> io::Result<Listener> {
    install(announce)?;
    Ok(Listener::new(ARRIVALS[event as usize].clone()))
}

fn announce(event: ConsoleEvent) -> bool {
    let arrivals = &ARRIVALS[event as usize];
    // Before the count grows, since a listener that sees that may leave at once.
    let heard = Arc::strong_count(arrivals) > 1;
    arrivals.fetch_add(1, Ordering::SeqCst);
    listener::wake_due();
    heard
}

macro_rules! console_events {
    ($($(#[$doc:meta])* $listen:ident -> $stream:ident = $event:ident;)*) => {$(
        $(#[$doc])*
        pub fn $listen() -> io::Result<$stream> {
            listen(ConsoleEvent::$event).map($stream)
        }

        #[doc = concat!("The events that [`", stringify!($listen), "`] listens for.")]
        ///
        /// Every listener gets each of them. Events that come before the next receive count as one.
        #[derive(Debug)]
        #[must_use = "a listener does nothing until it is polled"]
        pub struct $stream(Listener);

        impl $stream {
            /// Waits for the next event. The stream has no end, so this is never `None`.
            ///
            /// # Cancel safety
            ///
            /// Cancel safe: an event is used up only by a call that completes.
            pub async fn recv(&mut self) -> Option<()> {
                poll_fn(|cx| self.poll_recv(cx)).await
            }

            /// [`recv`](Self::recv), for a future that is written by hand. Wakes only its latest
            /// caller.
            pub fn poll_recv(&mut self, cx: &mut Context<'_>) -> Poll<Option<()>> {
                self.0.poll(cx).map(Some)
            }
        }
    )*};
}

console_events! {
    /// Starts to listen for Ctrl-C.
    ctrl_c -> CtrlC = Interrupt;
    /// Starts to listen for Ctrl-Break.
    ctrl_break -> CtrlBreak = Break;
    /// Starts to listen for the closing of the console. Windows ends the process a few seconds later.
    ctrl_close -> CtrlClose = Close;
    /// Starts to listen for a user's logging off. Only services are told.
    ctrl_logoff -> CtrlLogoff = Logoff;
    /// Starts to listen for the shutdown of the system. Only services are told.
    ctrl_shutdown -> CtrlShutdown = Shutdown;
}
