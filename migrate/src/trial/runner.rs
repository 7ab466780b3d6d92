//! Runs tests on one side.
//!
//! Cargo runs each test program, so that it gets the variables, the folder and the runner that it
//! gets from `cargo test`.

use std::process::Command;
use std::time::Duration;

use super::results::{self, Programs, Results, Suite, Test};
use crate::cargo::from_first_error;
use crate::error::{Error, Result};
use crate::process::{self, Patience, Run};
use crate::sides::{Artifact, Side};
use crate::workspace::Workspace;

#[derive(Clone)]
pub(super) struct Runner<'a> {
    side: &'a Side<'a>,
    programs: Programs,
    /// The command line of cargo that built the tests.
    cargo: &'a [&'a str],
    /// The user's arguments for the test programs.
    arguments: &'a [String],
    variables: Vec<(&'static str, String)>,
    pub(super) timeout: Duration,
    /// A shorter one, for when tokaido has reported that a runtime is stuck.
    pub(super) stuck_timeout: Option<Duration>,
}

impl<'a> Runner<'a> {
    pub(super) fn new(
        workspace: &Workspace,
        side: &'a Side<'a>,
        built: &[Artifact],
        cargo: &'a [&'a str],
        arguments: &'a [String],
        timeout: Duration,
    ) -> Self {
        let programs = Programs::new(workspace, built);
        Self {
            side,
            programs,
            cargo,
            arguments,
            variables: Vec::new(),
            timeout,
            stuck_timeout: None,
        }
    }

    /// The same runner, with one more variable in the tests' environment.
    pub(super) fn with(&self, name: &'static str, value: &str) -> Self {
        let mut runner = self.clone();
        runner.variables.push((name, value.to_owned()));
        runner
    }

    pub(super) fn everything(&self) -> Result<Results> {
        self.run("the tests", &[], &[])
    }

    pub(super) fn suite(&self, suite: &Suite) -> Result<Results> {
        self.run(&format!("{suite} again"), &suite.flags(), &[])
    }

    pub(super) fn alone(&self, suite: &Suite, test: &str) -> Result<Results> {
        self.run(&format!("`{test}` alone"), &suite.flags(), &[test])
    }

    /// Runs `targets` with these `arguments` in place of the user's, and announces no step.
    pub(super) fn only(&self, targets: &[&str], arguments: &[&str]) -> Result<Results> {
        self.read(&process::follow(self.command(targets).args(arguments), Some(self.patience()))?)
    }

    /// The tests of `suite` that the user's arguments select.
    pub(super) fn list(&self, suite: &Suite) -> Result<Vec<Test>> {
        let mut command = self.command(&suite.flags());
        let run =
            process::follow(command.args(self.arguments).arg("--list"), Some(self.patience()))?;
        Ok(results::read_list(&run.output, &self.programs, suite))
    }

    fn run(&self, what: &str, targets: &[&str], names: &[&str]) -> Result<Results> {
        let mut command = self.command(targets);
        command.args(self.arguments).args(names);
        let is_exact = self.arguments.iter().any(|argument| argument == "--exact");
        command.args((!names.is_empty() && !is_exact).then_some("--exact"));

        let set: String =
            self.variables.iter().map(|(name, it)| format!(" with {name}={it}")).collect();
        let step = format!("Running {what} on {}{set}", self.side.engine);
        self.read(&process::watch(&step, &mut command, Some(self.patience()))?)
    }

    /// The command line, up to the arguments for the test programs.
    fn command(&self, targets: &[&str]) -> Command {
        let mut command = self.side.command(self.cargo);
        command.args(targets).args(["--no-fail-fast", "--"]).envs(self.variables.iter().cloned());
        command
    }

    fn patience(&self) -> Patience {
        Patience {
            limit: self.timeout,
            stuck_limit: self.stuck_timeout.unwrap_or(self.timeout),
            is_stuck: results::is_stuck,
            is_progress: results::is_progress,
        }
    }

    fn read(&self, run: &Run) -> Result<Results> {
        let output = self.side.reveal(&run.output);
        let results = Results::read(&output, &self.programs, run.longest_wait);
        if !run.succeeded && !results.has_failure() {
            let said = process::first_lines(from_first_error(&output));
            return Err(Error(format!("`cargo test` failed on {}\n{said}", self.side.engine)));
        }
        Ok(results)
    }
}
