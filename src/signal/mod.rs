//! Waiting for signals from the operating system.
//!
//! [`ctrl_c`] works everywhere. The rest is in `unix` and `windows`, each on its own platform.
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

mod listener;
#[cfg(unix)]
pub mod unix;
#[cfg(windows)]
pub mod windows;

use std::io;

/// Waits for Ctrl-C. It starts to listen when it is first polled.
///
/// On Unix that replaces the default action of `SIGINT` for good: Ctrl-C no longer ends the process,
/// even after this future is gone.
///
/// # Cancel safety
///
/// A Ctrl-C between the end of one call and the start of the next can be missed. In a loop, keep one
/// `unix::Signal` or `windows::CtrlC` instead.
///
/// # Panics
///
/// On Unix with `TOKAIDO_STRICT=1`, outside a runtime that has I/O enabled.
pub async fn ctrl_c() -> io::Result<()> {
    #[cfg(unix)]
    let mut interrupts = unix::signal(unix::SignalKind::interrupt())?;
    #[cfg(windows)]
    let mut interrupts = windows::ctrl_c()?;
    interrupts.recv().await;
    Ok(())
}
