//! `apply`: swaps tokio for tokaido.
//!
//! The whole change is tried on a copy first ([`Swap`]): edited, resolved and audited. The real
//! files are written last, together, and put back if cargo does not accept them.

pub(crate) mod copy;
mod existing;
pub(crate) mod ignored;
mod origin;
mod plan;
mod repository;
pub(crate) mod stand_in;
mod swap;
mod warnings;

use std::path::PathBuf;

use clap::ValueEnum;
use serde::Serialize;

pub(crate) use self::swap::Swap;
use crate::cargo::from_first_error;
use crate::diagnostic::{Code, Diagnostic, quoted};
use crate::edit::commit::commit;
use crate::edit::{Change, FileDiff};
use crate::error::Result;
use crate::lockfile::{self, Move};
use crate::report::Report;
use crate::source::Sources;
use crate::workspace::Workspace;
use crate::{audit, paths, process, revert, scan};

/// Which tokaido to swap in, and how.
#[derive(Debug, clap::Args)]
pub(crate) struct Choice {
    /// The folder of tokaido's repository [default: the tokaido in use, or the one this tool came from]
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
    /// The URL of tokaido's repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// The commit, tag or branch to take from `--git` [default: the newest commit]
    #[arg(long, value_name = "REV", requires = "git")]
    rev: Option<String>,
    /// How to swap [default: rename, unless a dependency brings tokio in]
    #[arg(long, value_enum)]
    mode: Option<Mode>,
}

impl Choice {
    /// The same choice, as arguments that hold in any folder.
    pub(crate) fn flags(&self) -> Result<Vec<String>> {
        let path = self.path.as_deref().map(paths::absolute).transpose()?;
        let mode = self.mode.and_then(|mode| mode.to_possible_value());
        let given = [
            ("--path", path.map(|path| path.display().to_string())),
            ("--git", self.git.clone()),
            ("--rev", self.rev.clone()),
            ("--mode", mode.map(|mode| mode.get_name().to_owned())),
        ];
        let pairs = given.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
        Ok(pairs.flatten().collect())
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    choice: Choice,
    /// Copy tokaido into the workspace, and build from that copy
    #[arg(long)]
    vendor: bool,
    /// Patch with a stand-in whose features leave std off, for a binary that has none
    #[arg(long)]
    no_std: bool,
    /// Patch, and make a fall back to upstream tokio an error of cargo's
    #[arg(long)]
    guard: bool,
    /// Also run `cargo check`, and undo the change if that fails
    #[arg(long, conflicts_with = "dry_run")]
    check: bool,
    /// Print the diff, and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// What `apply` asks of a swap, beyond what a trial of it does.
#[derive(Debug, Default)]
pub(crate) struct Wishes {
    /// Whether the result has to build on other machines.
    lasting: bool,
    vendor: bool,
    guard: bool,
    no_std: bool,
    /// The members that have tests on tokio.
    tested: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    /// Make each `tokio` dependency of the workspace name the package `tokaido`
    Rename,
    /// Replace tokio in the whole dependency tree, through `[patch.crates-io]`
    Patch,
}

/// The JSON of an apply.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Details {
    mode: Option<Mode>,
    /// Whether the files in `changes` were written.
    written: bool,
    changes: Vec<FileDiff>,
    moved: Vec<Move>,
    #[serde(flatten)]
    audit: audit::Details,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<Report<Details>> {
    let own = existing::own_stand_in(workspace, &Sources::read(workspace)?)?;
    let no_std = options.no_std
        || own.is_some_and(|it| !it.has_std) && options.choice.mode != Some(Mode::Rename);
    let (mut gaps, tested) =
        if no_std { scan::gaps_without_std(workspace)? } else { Default::default() };
    let wishes =
        Wishes { lasting: true, vendor: options.vendor, guard: options.guard, no_std, tested };
    let swap = match Swap::find(workspace, &options.choice, &wishes)? {
        Ok(swap) => swap,
        Err(blocked) => return Ok(refusal(blocked.mode, vec![blocked.why])),
    };
    // A patch reaches every member, whichever are selected.
    let reached = if swap.mode == Mode::Patch { workspace.whole() } else { workspace.clone() };
    gaps.extend(scan::gaps_in_tokaido(&reached)?);
    if gaps.iter().any(Diagnostic::is_finding) {
        return Ok(refusal(swap.mode, gaps));
    }
    let audit = audit::audit(&swap.shadow, &audit::Options::plain(no_std))?;
    // Whoever forces a rename gets it, even with upstream left beside it.
    let is_forced = |it: &Diagnostic| {
        options.choice.mode == Some(Mode::Rename) && it.code == Code::UpstreamLinked
    };
    if audit.diagnostics.iter().any(|it| it.is_finding() && !is_forced(it)) {
        return Ok(refusal(swap.mode, audit.diagnostics));
    }

    let (mut changes, left_behind) = swap.changes()?;
    changes.extend(ignored::exceptions(workspace, &changes)?);
    if let Some(rejection) = write(workspace, &changes, options)? {
        return Ok(refusal(swap.mode, vec![rejection]));
    }
    let moved = lockfile::moves(&workspace.lockfile(), &changes)?;
    let diffs = copy::diffs(workspace, &changes);
    let files = quoted(diffs.iter().map(|diff| &diff.file));
    let outcome = if changes.is_empty() {
        "Nothing to change.\n".to_owned()
    } else if options.dry_run {
        let whole: String = diffs.iter().map(|file| &*file.diff).collect();
        format!("\n{whole}\nThis is a dry run: it would write {files}. The audit would say:\n")
    } else {
        format!("Wrote {files}.\n`{}` lets `revert` undo that: commit it too.\n", revert::RECORD)
    };
    let mut preface = swap.steps(&moved) + &outcome;
    preface.push_str(if options.check { "`cargo check` passes.\n\n" } else { "\n" });
    let written = !options.dry_run && !changes.is_empty();
    Ok(Report {
        details: Details {
            mode: Some(swap.mode),
            written,
            changes: diffs,
            moved,
            audit: audit.details,
        },
        diagnostics: [gaps, warnings::of(&swap), Vec::from_iter(left_behind), audit.diagnostics]
            .concat(),
        preface,
        summary: audit.summary,
        ..Report::default()
    })
}

fn refusal(mode: Mode, diagnostics: Vec<Diagnostic>) -> Report<Details> {
    let details = Details { mode: Some(mode), ..Details::default() };
    let summary = "No file was changed.\n".to_owned();
    Report { details, diagnostics, summary, ..Report::default() }
}

/// Writes the changes and their record, unless cargo rejects them. Then it returns the reason.
fn write(
    workspace: &Workspace,
    changes: &[Change],
    options: &Options,
) -> Result<Option<Diagnostic>> {
    if options.dry_run {
        return Ok(None);
    }
    // The record goes first, so that `revert` can clean up after a run that is cut off.
    let record = (!changes.is_empty()).then(|| revert::record(workspace, changes)).transpose()?;
    let all: Vec<Change> = record.into_iter().chain(changes.iter().cloned()).collect();
    commit(&all)?;
    let verdict = rejection(workspace, !changes.is_empty(), options.check);
    if !matches!(verdict, Ok(None)) {
        commit(&all.iter().rev().map(Change::reversed).collect::<Vec<_>>())?;
    }
    verdict
}

/// Why cargo does not accept the workspace as it is now, if it does not.
fn rejection(workspace: &Workspace, changed: bool, check: bool) -> Result<Option<Diagnostic>> {
    let (cargo, manifest) = (&workspace.cargo, workspace.manifest());
    if changed && let Err(said) = cargo.run(&manifest, &["update", "--workspace", "--locked"]) {
        let found = Diagnostic::error(Code::Rejected, "cargo does not accept the change");
        let help = "mend what cargo names; `--dry-run` shows the change";
        return Ok(Some(found.notes([said.0]).help(help)));
    }
    if !check {
        return Ok(None);
    }
    workspace.make_target_folder()?;
    let mut command = cargo.command(&manifest, &["check"]);
    command.args(workspace.selection()).args(changed.then_some("--locked"));
    let run = process::watch("Running `cargo check`", &mut command, None)?;
    Ok((!run.succeeded).then(|| {
        Diagnostic::error(Code::Rejected, "`cargo check` fails on tokaido")
            .notes([process::first_lines(from_first_error(&run.output))])
            .help("if it passes on tokio, the code that it names needs an item that tokaido lacks")
    }))
}
