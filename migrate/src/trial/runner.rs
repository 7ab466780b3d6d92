//! Runs tests on one side.
//!
//! Cargo runs each test program, so that it gets the variables, the folder and the runner that it
//! gets from `cargo test`.

use std::time::Duration;

use super::results::{self, Programs, Results, Suite};
use crate::cargo::from_first_error;
use crate::error::{Error, Result};
use crate::process::{self, Patience};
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
        Self { side, programs, cargo, arguments, variables: Vec::new(), timeout }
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

    fn run(&self, what: &str, targets: &[&str], names: &[&str]) -> Result<Results> {
        let mut command = self.side.command(self.cargo);
        command.args(targets).args(["--no-fail-fast", "--"]).args(self.arguments).args(names);
        let is_exact = self.arguments.iter().any(|argument| argument == "--exact");
        command.args((!names.is_empty() && !is_exact).then_some("--exact"));
        command.envs(self.variables.iter().cloned());

        let set: String =
            self.variables.iter().map(|(name, it)| format!(" with {name}={it}")).collect();
        let step = format!("Running {what} on {}{set}", self.side.engine);
        let patience = Patience { limit: self.timeout, is_progress: results::is_progress };
        let run = process::watch(&step, &mut command, Some(patience))?;
        let output = self.side.reveal(&run.output);
        let results = Results::read(&output, &self.programs, run.longest_wait);
        if !run.succeeded && !results.has_failure() {
            let said = process::first_lines(from_first_error(&output));
            return Err(Error(format!("`cargo test` failed on {}\n{said}", self.side.engine)));
        }
        Ok(results)
    }
}
