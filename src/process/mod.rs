//! Child processes.
//!
//! [`Command`] mirrors [`std::process::Command`], but waiting for the child, and using its pipes,
//! does not block.
//!
//! | To | Use |
//! |---|---|
//! | run a program, and learn whether it succeeded | [`Command::status`] |
//! | also collect all that it prints | [`Command::output`] |
//! | talk to it while it runs, or kill it | [`Command::spawn`], and the [`Child`] that it returns |
//!
//! ```
//! use std::process::Stdio;
//! use tokaido::io::AsyncWriteExt;
//! use tokaido::process::Command;
//!
//! # #[cfg(not(unix))] fn main() {}
//! # #[cfg(unix)]
//! # #[tokaido::main]
//! # async fn main() -> std::io::Result<()> {
//! let mut sort = Command::new("sort").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
//!
//! // Feed it from another task: a child whose output nobody reads may stop reading its input.
//! let mut input = sort.stdin.take().expect("stdin is piped");
//! let feeding = tokaido::spawn(async move { input.write_all(b"pear\napple\n").await });
//!
//! let output = sort.wait_with_output().await?;
//! feeding.await??;
//! assert_eq!(output.stdout, b"apple\npear\n");
//! # Ok(())
//! # }
//! ```
//!
//! # Dropping a child
//!
//! A child goes on running when its [`Child`] is dropped, unless [`Command::kill_on_drop`] was set.
//! Either way it leaves no zombie while a runtime is running, which collects it within about a second
//! of its exit.
//!
//! # Costs
//!
//! No signal handler is installed, and a child and its pipes may move from one runtime to another.
//! Linux 5.3 and later report an exit through the reactor. Elsewhere, each child that is being
//! waited for takes a small thread. On Windows the pipes use the blocking pool, so a runtime's
//! shutdown waits for a read or a write that is under way.

mod child;
mod command;
mod exit;
mod pipe;
// How pipes and exits are waited for. Each stands on the engine, which `sys` may not.
#[cfg_attr(unix, path = "polled/mod.rs")]
#[cfg_attr(windows, path = "offloaded.rs")]
mod transport;

pub use self::child::Child;
pub use self::command::Command;
pub use self::pipe::{ChildStderr, ChildStdin, ChildStdout};
