//! The command line.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use serde::Serialize;

use crate::diagnostic::{Code, Diagnostic};
use crate::error::Result;
use crate::report::{Format, Report};
use crate::workspace::Workspace;
use crate::{apply, audit, compare, revert, scan, trial};

/// Move a Cargo workspace from tokio to tokaido
#[derive(Debug, Parser)]
#[command(name = "tokaido-migrate", version)]
#[command(after_help = "Exit status: 0 clean, 1 findings, 2 an error or an incomplete look.")]
enum Command {
    /// Run the tests on tokio and on tokaido, and list those that differ, or find races in them
    /// with `--seeds`; no file changes
    Try(Arguments<trial::Options>),
    /// Measure a binary's time, CPU and memory on tokio and on tokaido; no file changes
    Compare(Arguments<compare::Options>),
    /// List the uses of tokio, and say which of them no feature gates
    Scan(Arguments<scan::Options>),
    /// Say whether upstream tokio is linked, and through whom
    Audit(Arguments<audit::Options>),
    /// Swap tokio for tokaido in the manifests and the lockfile, then audit
    Apply(Arguments<apply::Options>),
    /// Undo `apply`, in the whole workspace
    Revert(Arguments<revert::Options>),
}

#[derive(Debug, clap::Args)]
struct Arguments<T: clap::Args> {
    /// A folder or a Cargo.toml
    #[arg(default_value = ".", value_name = "WORKSPACE")]
    workspace: PathBuf,
    /// Look at this package only (repeatable)
    #[arg(short, long, value_name = "NAME")]
    package: Vec<String>,
    #[command(flatten)]
    options: T,
    /// The form of the output
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
    /// Do not let cargo use the network
    #[arg(long)]
    offline: bool,
}

impl<T: clap::Args> Arguments<T> {
    fn execute<D>(&self, command: fn(&Workspace, &T) -> Result<Report<D>>) -> u8
    where
        D: Default + Serialize,
    {
        let outcome = Workspace::load(&self.workspace, &self.package, self.offline)
            .and_then(|workspace| Ok((command(&workspace, &self.options)?, workspace.root)));
        let (report, root) = outcome.unwrap_or_else(|error| {
            let incomplete = vec![Diagnostic::error(Code::Failed, error.0)];
            (Report { incomplete, ..Report::default() }, PathBuf::new())
        });
        match report.print(self.format, &root) {
            // A reader that has seen enough, such as `head`, does not change the verdict.
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                let _ = writeln!(io::stderr(), "error: cannot write the report: {cause}");
                2
            }
            _ => report.exit_status(),
        }
    }
}

/// Runs the tool with these `arguments`, which leave out the program's name.
///
/// It prints to standard output and standard error, and returns the exit status: 0 when clean, 1
/// for findings, 2 for an error or an incomplete look.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let program = OsString::from("tokaido-migrate");
    let line = [program].into_iter().chain(arguments.into_iter().map(Into::into));
    ExitCode::from(match Command::try_parse_from(line) {
        Ok(Command::Scan(arguments)) => arguments.execute(scan::run),
        Ok(Command::Audit(arguments)) => arguments.execute(audit::run),
        Ok(Command::Apply(arguments)) => arguments.execute(apply::run),
        Ok(Command::Revert(arguments)) => arguments.execute(revert::run),
        Ok(Command::Try(arguments)) if arguments.options.is_seeded() => {
            arguments.execute(trial::seeds::run)
        }
        Ok(Command::Try(arguments)) => arguments.execute(trial::run),
        Ok(Command::Compare(arguments)) => arguments.execute(compare::run),
        Err(usage) => {
            let _ = usage.print();
            if usage.use_stderr() { 2 } else { 0 }
        }
    })
}
