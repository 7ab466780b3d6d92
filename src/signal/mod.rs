//! Waiting for signals from the operating system.
//!
//! [`ctrl_c`] works everywhere. The rest is in `unix` and `windows`, each on its own platform.
//!
//! Service managers and container runtimes stop a program with `SIGTERM`, which `ctrl_c` does not
//! see. A server on Unix should listen for both, as the example of `unix::signal` does.
//!
//! ```
//! use std::time::Duration;
//!
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! tokaido::select! {
//!     result = tokaido::signal::ctrl_c() => { result?; println!("interrupted") }
//!     () = tokaido::time::sleep(Duration::from_millis(10)) => println!("finished"),
//! }
//! # Ok(())
//! # }
//! ```
//!
//! # Common mistakes
//!
//! - Listening too late. A signal that comes before the first listener has its default action,
//!   which usually ends the process. [`ctrl_c`] does not listen until it is polled.
//! - Expecting the default action back. Once a signal has had a listener, it never ends the process
//!   again, even after that listener is dropped.
//! - Counting signals. Several that arrive before the next receive count as one.
//!
//! Unlike on tokio, a listener outlives the runtime that made it.

mod listener;
#[cfg(unix)]
pub mod unix;
#[cfg(windows)]
pub mod windows;

use std::io;

/// Waits for Ctrl-C. It starts to listen when it is first polled.
///
/// On Unix that replaces the default action of `SIGINT` for good: Ctrl-C no longer ends the
/// process, even after this future is gone.
///
/// A program whose shutdown can hang should listen a second time, and exit then.
///
/// # Errors
///
/// Fails if the system refuses the handler.
///
/// # Cancel safety
///
/// A Ctrl-C between the end of one call and the start of the next can be missed. In a loop, keep
/// one `unix::Signal` or `windows::CtrlC` instead.
///
/// # Panics
///
/// On Unix with `TOKAIDO_STRICT=1`, this panics outside a runtime that has I/O enabled.
///
/// # Examples
///
/// A task turns Ctrl-C into a flag that other tasks can watch:
///
/// ```
/// use tokaido::sync::watch;
/// use tokaido::time::{Duration, sleep};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (stop, mut stopped) = watch::channel(false);
/// tokaido::spawn(async move {
///     tokaido::signal::ctrl_c().await.expect("cannot listen for Ctrl-C");
///     stop.send_replace(true);
///     tokaido::signal::ctrl_c().await.expect("cannot listen for Ctrl-C");
///     std::process::exit(130);
/// });
///
/// tokaido::select! {
///     _ = stopped.changed() => println!("interrupted"),
///     () = sleep(Duration::from_millis(1)) => println!("finished"),
/// }
/// # }
/// ```
pub async fn ctrl_c() -> io::Result<()> {
    #[cfg(unix)]
    let mut interrupts = unix::signal(unix::SignalKind::interrupt())?;
    #[cfg(windows)]
    let mut interrupts = windows::ctrl_c()?;
    interrupts.recv().await;
    Ok(())
}
