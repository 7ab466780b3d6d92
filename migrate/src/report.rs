//! The outcome of a command, in each output format.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};
use serde::Serialize;

use crate::diagnostic::Diagnostic;
use crate::paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Diagnostics in the style of rustc, then a summary
    Human,
    /// One JSON object
    Json,
    /// Annotations for GitHub Actions, then the summary
    Github,
}

/// What every command reports, around the `details` of its own.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Report<T> {
    #[serde(flatten)]
    pub(crate) details: T,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// What could not be read or done.
    pub(crate) incomplete: Vec<Diagnostic>,
    /// Text for people, to go before the diagnostics.
    #[serde(skip)]
    pub(crate) preface: String,
    /// Text for people, to go after them.
    #[serde(skip)]
    pub(crate) summary: String,
    /// Whether people get only a few diagnostics of each kind.
    #[serde(skip)]
    pub(crate) abridged: bool,
}

impl<T: Default> Report<T> {
    /// The report of a command that one finding has ended.
    pub(crate) fn of(finding: Diagnostic) -> Self {
        Self { diagnostics: vec![finding], ..Self::default() }
    }
}

impl<T: Serialize> Report<T> {
    pub(crate) fn findings(&self) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.is_finding()).count()
    }

    pub(crate) fn exit_status(&self) -> u8 {
        if self.incomplete.is_empty() { u8::from(self.findings() > 0) } else { 2 }
    }

    /// Prints the report of the workspace at `root`.
    pub(crate) fn print(&self, format: Format, root: &Path) -> io::Result<()> {
        let mut out: Box<dyn Write> = match AutoStream::choice(&io::stdout()) {
            _ if format == Format::Json => Box::new(BufWriter::new(io::stdout().lock())),
            // Styles are stripped piece by piece, so the buffer has to come after that.
            ColorChoice::Never => {
                let buffered: Box<dyn Write> = Box::new(BufWriter::new(io::stdout().lock()));
                Box::new(AutoStream::never(buffered))
            }
            _ => Box::new(AutoStream::auto(io::stdout().lock())),
        };
        match format {
            Format::Json => {
                serde_json::to_writer_pretty(&mut out, self)?;
                writeln!(out)?;
            }
            Format::Human => {
                write!(out, "{}", self.preface)?;
                self.write_diagnostics(&mut out)?;
            }
            Format::Github => {
                write!(out, "{}", self.preface)?;
                let prefix = repository_prefix(root);
                let mut all = self.diagnostics.iter().chain(&self.incomplete);
                all.try_for_each(|found| found.write_github(&prefix, &mut out))?;
            }
        }
        out.flush()?;
        let mut errors = BufWriter::new(AutoStream::auto(io::stderr().lock()));
        self.incomplete.iter().try_for_each(|gap| gap.write_human(&mut errors))?;
        errors.flush()?;
        if format != Format::Json {
            write!(out, "{}", self.summary)?;
        }
        out.flush()
    }

    fn write_diagnostics(&self, out: &mut dyn Write) -> io::Result<()> {
        const FEW: usize = 3;
        let mut counts = BTreeMap::new();
        for found in &self.diagnostics {
            let count = counts.entry((found.code, found.level)).or_insert(0);
            *count += 1;
            if *count <= FEW || !self.abridged {
                found.write_human(out)?;
            }
        }
        let cut = counts.iter().filter(|&(_, &count)| self.abridged && count > FEW);
        let cut: Vec<_> =
            cut.map(|((code, _), count)| format!("{} more of {code}", count - FEW)).collect();
        if !cut.is_empty() {
            writeln!(out, "Not shown: {}. `--all` shows each.\n", cut.join(", "))?;
        }
        Ok(())
    }
}

/// GitHub names files from the top of the checkout, which may lie above the workspace.
fn repository_prefix(root: &Path) -> String {
    match std::env::var_os("GITHUB_WORKSPACE") {
        Some(top) if root.starts_with(&top) && root != Path::new(&top) => {
            paths::relative(root, Path::new(&top)) + "/"
        }
        _ => String::new(),
    }
}
