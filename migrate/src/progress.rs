//! Tells the user that a long command is getting on.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const DELAY: Duration = Duration::from_millis(500);
const PERIOD: Duration = Duration::from_millis(100);
const WIDTH: usize = 76;

/// Names a step that may take minutes. The line stays, and goes to a log as well as to a terminal.
pub(crate) fn announce(step: &str) {
    let _ = writeln!(io::stderr(), "{step}");
}

/// A line on a terminal's standard error, which erases itself.
pub(crate) struct Progress {
    /// When to draw next. Never, if nobody is watching.
    due: Option<Instant>,
    shown: bool,
}

impl Progress {
    pub(crate) fn new() -> Self {
        Self { due: io::stderr().is_terminal().then(|| Instant::now() + DELAY), shown: false }
    }

    pub(crate) fn show(&mut self, state: impl Display) {
        if self.due.is_some_and(|due| due <= Instant::now()) {
            let line = state.to_string().replace(char::is_control, " ");
            let _ = write!(io::stderr(), "\r{line:WIDTH$.WIDTH$}");
            (self.due, self.shown) = (Some(Instant::now() + PERIOD), true);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.shown {
            let _ = write!(io::stderr(), "\r{:WIDTH$}\r", "");
        }
    }
}
