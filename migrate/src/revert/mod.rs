//! `revert`: undoes `apply`.
//!
//! `apply` leaves a `record` of each file before and after. A file that has not changed since gets
//! its old text back. In one that has, only the swap is undone: entry by entry in a `manifest`, and
//! package by package in the `lockfile`. Without a record, the manifests go back to tokio `1`.

mod lockfile;
mod manifest;
mod record;

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub(crate) use self::record::RECORD;
use self::record::Record;
use crate::apply::{copy, ignored, stand_in};
use crate::diagnostic::{Code, Diagnostic, Location, quoted};
use crate::edit::commit::commit;
use crate::edit::{self, Change, FileDiff};
use crate::error::{Error, Result};
use crate::lockfile::{Move, listing, moves};
use crate::paths;
use crate::report::Report;
use crate::shadow::{Edits, Shadow};
use crate::source::Sources;
use crate::workspace::Workspace;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Print the diff, and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// The JSON of a revert.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Details {
    /// Whether each file is again what it was before `apply`, byte for byte.
    exact: bool,
    /// Whether the files in `changes` were written.
    written: bool,
    changes: Vec<FileDiff>,
    moved: Vec<Move>,
}

/// Each file that `apply` may touch, by its path. Nothing stands for no file.
type Files = BTreeMap<PathBuf, Option<String>>;

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<Report<Details>> {
    let (now, record) = (read(workspace)?, Record::read(workspace)?);
    let mut files = now.clone();
    let exact = match &record {
        Some(record) => record.undo(workspace, &mut files)?,
        None => undo_unrecorded(workspace, &mut files).map(|()| false)?,
    };
    let exact = !drop_stacks(workspace, &mut files)? && exact;
    let mut diagnostics = left_on_tokaido(workspace, &files)?;
    if files != now && (!exact || workspace.config.vendored.is_some()) {
        match (resolved(workspace, &files, &now), &workspace.config.vendored) {
            (Ok(_), _) if exact => {}
            (Ok(lockfile), _) => {
                files.insert(workspace.lockfile(), lockfile);
            }
            // `cargo vendor` reads the manifests, so they have to go back first.
            (Err(said), Some(vendored)) => {
                let folder = workspace.name(&vendored.folder);
                let message =
                    format!("the sources in `{folder}` do not serve the old dependencies");
                let found = Diagnostic::warning(Code::VendorAgain, message).notes([said.0]);
                diagnostics.push(found.help(format!("run `cargo vendor {folder}`")));
            }
            (Err(said), None) => return Err(said),
        }
    }

    let is_named = copy::is_named(workspace, &present(&files))?;
    let (of_copy, left_behind) =
        if is_named { Default::default() } else { copy::removal(workspace)? };
    let exact = exact && left_behind.is_none();
    diagnostics.extend(left_behind);

    let changes = now.into_iter().zip(files.into_values());
    let changes = changes.map(|((path, old), new)| Change { path, old, new });
    let mut changes: Vec<Change> = changes.filter(|change| change.old != change.new).collect();
    changes.extend(of_copy);
    let (diffs, moved) =
        (copy::diffs(workspace, &changes), moves(&workspace.lockfile(), &changes)?);
    let names = quoted(diffs.iter().map(|diff| &diff.file));
    let summary = if diffs.is_empty() {
        "Nothing to revert.\n".to_owned()
    } else if options.dry_run {
        let whole: String = diffs.iter().map(|file| &*file.diff).collect();
        format!("{whole}\nThis is a dry run: it would revert {names}.\n")
    } else {
        let how = match (&record, exact) {
            (Some(_), true) => "Each byte is as it was before `apply`.".to_owned(),
            (Some(_), false) => "The edits made since `apply` are kept.".to_owned(),
            (None, _) => format!(
                "There is no `{RECORD}`, so a renamed dependency asks for tokio `1`, a widened \
                 requirement stays wide, and cargo chose the release."
            ),
        };
        format!("Reverted {names}.\n{how}\n")
    };
    let preface = listing(workspace, &moved);
    if !options.dry_run {
        let path = workspace.root.join(RECORD);
        let old = paths::read_if_present(&path)?;
        changes.extend(old.is_some().then_some(Change { path, old, new: None }));
        commit(&changes)?;
    }
    let written = !options.dry_run && !diffs.is_empty();
    let details = Details { exact, written, changes: diffs, moved };
    Ok(Report { details, diagnostics, preface, summary, ..Report::default() })
}

/// The change to the record that goes with `changes`. After several runs of `apply`, the record
/// leads back to before the first.
pub(crate) fn record(workspace: &Workspace, changes: &[Change]) -> Result<Change> {
    let mut after = read(workspace)?;
    let mut before = after.clone();
    let exact = match Record::read(workspace)? {
        Some(earlier) => earlier.undo(workspace, &mut before)?,
        None => true,
    };
    // The copy of tokaido keeps an account of its own.
    for change in changes {
        after.entry(change.path.clone()).and_modify(|text| text.clone_from(&change.new));
    }
    let path = workspace.root.join(RECORD);
    let new = Some(Record::new(workspace, &before, &after, exact).text());
    Ok(Change { old: paths::read_if_present(&path)?, new, path })
}

/// The manifests and the lockfile of the workspace on upstream tokio, whichever it is on now.
pub(crate) fn on_upstream(workspace: &Workspace) -> Result<Edits> {
    let mut files = read(workspace)?;
    if let Some(record) = Record::read(workspace)? {
        record.undo(workspace, &mut files)?;
    }
    undo_unrecorded(workspace, &mut files)?;
    drop_stacks(workspace, &mut files)?;
    files.insert(workspace.lockfile(), Some(resolve(workspace, &present(&files))?));
    Ok(present(&files))
}

fn read(workspace: &Workspace) -> Result<Files> {
    let all = workspace.manifests().into_iter().chain(stand_in::files(workspace));
    // One that is not UTF-8 is none that `apply` has written.
    let ignores = Some(ignored::file(workspace)).filter(|it| paths::read_if_present(it).is_ok());
    let all = all.chain([workspace.lockfile()]).chain(ignores);
    all.map(|path| paths::read_if_present(&path).map(|text| (path, text))).collect()
}

/// The FNV-1a hash of `text`.
pub(crate) fn checksum(text: &str) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    format!("{:016x}", hasher.finish())
}

fn present(files: &Files) -> Edits {
    files.iter().filter_map(|(path, text)| Some((path.clone(), text.clone()?))).collect()
}

fn undo_unrecorded(workspace: &Workspace, files: &mut Files) -> Result<()> {
    let sources = Sources::read(workspace)?;
    let patch = sources.patch.as_ref().filter(|_| sources.patched_to().is_some());
    edit_manifests(workspace, files, |path, text| {
        manifest::undo_unrecorded(text, patch.is_some_and(|it| it.file == path))
    })?;
    if patch.is_some_and(|it| it.path == Some(workspace.root.join(stand_in::FOLDER))) {
        files.extend(stand_in::files(workspace).map(|path| (path, None)));
    }
    Ok(())
}

/// Takes the feature `watchdog-stacks` out of the manifests, and tells whether one had it.
fn drop_stacks(workspace: &Workspace, files: &mut Files) -> Result<bool> {
    edit_manifests(workspace, files, |_, text| manifest::without_stacks(text))
}

/// Replaces the text of each manifest with what `edit` makes of it, and tells whether one changed.
fn edit_manifests(
    workspace: &Workspace,
    files: &mut Files,
    edit: impl Fn(&Path, &str) -> std::result::Result<String, String>,
) -> Result<bool> {
    let mut has_changed = false;
    for path in workspace.manifests() {
        if let Some(Some(text)) = files.get_mut(&path) {
            let new = edit(&path, text).map_err(|cause| Error::file("edit", &path, cause))?;
            has_changed |= new != *text;
            *text = new;
        }
    }
    Ok(has_changed)
}

/// The lockfile of `files`, if they have one, once cargo has brought it in line with the manifests.
///
/// The old tokio comes back, unless it would pull other packages down with it. Then cargo starts from
/// the lockfile as it is `now`, and picks the release.
fn resolved(workspace: &Workspace, files: &Files, now: &Files) -> Result<Option<String>> {
    let path = workspace.lockfile();
    let (Some(undone), Some(current)) = (&files[&path], &now[&path]) else { return Ok(None) };
    let from = |start: &String| -> Result<(usize, String)> {
        let mut edits = present(files);
        edits.insert(path.clone(), start.clone());
        let new = edit::with_endings_of(Some(start), resolve(workspace, &edits)?);
        let change =
            Change { path: path.clone(), old: Some(start.clone()), new: Some(new.clone()) };
        Ok((moves(&path, &[change])?.iter().filter(|it| it.is_downgrade()).count(), new))
    };
    let (_, text) = match from(undone) {
        Ok(first @ (0, _)) => first,
        Ok(first) => from(current).ok().filter(|second| second.0 < first.0).unwrap_or(first),
        Err(error) => from(current).map_err(|_| error)?,
    };
    Ok(Some(text))
}

fn resolve(workspace: &Workspace, edits: &Edits) -> Result<String> {
    let shadow = Shadow::new(workspace, edits)?;
    shadow.resolve_making_room()?;
    shadow.lockfile()
}

/// A warning for each place that would still put tokaido in tokio's place.
fn left_on_tokaido(workspace: &Workspace, files: &Files) -> Result<Vec<Diagnostic>> {
    let warning = |path: &PathBuf, help: &str| {
        let name = workspace.name(path);
        Diagnostic::warning(Code::StillOnTokaido, format!("{name} still names tokaido"))
            .at(Location::file(name))
            .help(help)
    };
    let mut bare = files.clone();
    undo_unrecorded(workspace, &mut bare)?;
    let left = workspace.manifests().into_iter().filter(|path| bare[path] != files[path]);
    let again = "the recorded `apply` did not write that; run `revert` again to undo it too";
    let mut warnings: Vec<_> = left.map(|path| warning(&path, again)).collect();
    let sources = Sources::read(workspace)?;
    let configured = sources.patch.iter().filter(|it| it.file != workspace.manifest());
    let configured = configured.filter(|_| sources.patched_to().is_some());
    warnings.extend(configured.map(|it| warning(&it.file, "remove its patch of tokio by hand")));
    Ok(warnings)
}
