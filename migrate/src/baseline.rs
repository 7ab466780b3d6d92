//! Which release of tokio a comparison is made with.

use semver::{Op, VersionReq};

use crate::cargo::{DependencyExt, Probe};
use crate::edit::text::string;
use crate::error::{Error, Result};
use crate::graph::Packages;
use crate::shadow::{Edits, Shadow};
use crate::workspace::Workspace;

#[derive(Clone, Copy)]
pub(crate) enum Baseline<'a> {
    /// The one in the lockfile.
    Locked,
    /// The newest that every requirement accepts.
    Newest,
    /// This one, or the newest of those that start so.
    Named(&'a str),
}

impl Baseline<'_> {
    /// Locks it in `files`, which put the workspace on upstream.
    pub(crate) fn lock(self, workspace: &Workspace, files: &mut Edits) -> Result<()> {
        if matches!(self, Self::Locked) {
            return Ok(());
        }
        let shadow = Shadow::new(workspace, files)?;
        let locked = shadow.resolve()?.release().map(|release| release.version.clone());
        let (range, locked) = match (self, locked) {
            (Self::Named(version), Some(locked)) => (format!("={version}"), locked),
            (Self::Named(_), None) => {
                return Err(Error(
                    "`--tokio` needs a tokio 1.x from crates.io, and there is none".into(),
                ));
            }
            (_, Some(locked)) => (ceiling(&Packages::all(&shadow)?).to_string(), locked),
            (_, None) => return Ok(()),
        };
        let failed = |Error(said)| {
            Error(format!(
                "cannot build on tokio `{range}`; `--tokio VERSION` picks another\n{said}"
            ))
        };
        let version = Probe::new(&workspace.cargo)?.tokio(&string(&range)).map_err(failed)?.version;
        if version != locked {
            shadow.resolve_with_tokio(&version).map_err(failed)?;
            files.insert(workspace.lockfile(), shadow.lockfile()?);
        }
        Ok(())
    }
}

/// Tokio 1.x, below each bound that a package sets.
fn ceiling(packages: &Packages) -> VersionReq {
    let mut range = VersionReq::parse("1").expect("that is a requirement");
    let edges = packages.edges().filter(|(_, _, to)| to.name == "tokio" && to.version.major == 1);
    let needs = edges.map(|(_, need, _)| need).filter(|need| need.is_from_registry());
    for bound in needs.flat_map(|need| &need.req.comparators) {
        let is_floor = matches!(bound.op, Op::Caret | Op::Greater | Op::GreaterEq);
        if !is_floor && !range.comparators.contains(bound) {
            range.comparators.push(bound.clone());
        }
    }
    range
}
