//! Finding out why a program has stalled, in an ordinary build.
//!
//! [`tasks`] lists what is alive. The [`Watchdog`] reports long polls, long nested waits and
//! futurelocks while they last, and [`stalls`] adds them up. `docs/stalls.md` shows them at work.
//!
//! ```
//! use tokaido::diagnostics::{self, TaskState};
//! use tokaido::task::{Builder, yield_now};
//!
//! # #[tokaido::main(flavor = "current_thread")] async fn main() {
//! Builder::new().name("stuck").spawn(std::future::pending::<()>()).unwrap();
//! yield_now().await;
//!
//! let tasks = diagnostics::tasks();
//! eprintln!("{tasks}");
//! let stuck = tasks.iter().find(|task| task.name() == Some("stuck")).unwrap();
//! assert_eq!(stuck.state(), TaskState::Waiting);
//! # }
//! ```

mod stalls;
mod tasks;
mod watchdog;

pub use self::stalls::{Stalls, stalls};
pub use self::tasks::{TaskInfo, TaskList, TaskState, tasks};
pub use self::watchdog::{Report, Watchdog};
pub use crate::options::watchdog::ReportKind;
