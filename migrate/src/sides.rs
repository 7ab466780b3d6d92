//! Two copies of a project that can be built: one on tokio, and one on tokaido.
//!
//! They lie in `tokaido-migrate/` under cargo's target folder, and share one folder for what is
//! built. So a dependency that does not use tokio is compiled once, and a second run is quick.

use std::fmt::{self, Display};
use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::process::Command;

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::apply::{Choice, Mode, Swap, Wishes};
use crate::baseline::Baseline;
use crate::cargo::{Target, from_first_error};
use crate::diagnostic::{Code, Diagnostic};
use crate::edit::Change;
use crate::error::{Error, Result};
use crate::lockfile::{self, Lockfile, Move};
use crate::shadow::Shadow;
use crate::test_util::Needs;
use crate::workspace::Workspace;
use crate::{allocator, paths, process, progress, revert, test_util};

/// The variable from which tokaido takes a seed. An empty one counts as none.
pub(crate) const SEED: &str = "TOKAIDO_SEED";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Engine {
    Tokio,
    Tokaido,
}

impl Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Tokio { "tokio" } else { "tokaido" })
    }
}

/// One thing for each engine.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Both<T> {
    pub(crate) tokio: T,
    pub(crate) tokaido: T,
}

/// What a command leaves to report when the project cannot be had on tokaido.
pub(crate) type OrFinding<T> = std::result::Result<T, Diagnostic>;

pub(crate) struct Sides<'a> {
    pub(crate) copies: Both<Side<'a>>,
    pub(crate) mode: Mode,
    /// The other packages whose version differs between the two.
    pub(crate) moved: Vec<Move>,
    /// The release that the side on tokio has.
    pub(crate) release: Option<Version>,
    pub(crate) folder: PathBuf,
    /// Keeps another run out of the folder.
    _lock: File,
}

pub(crate) struct Side<'a> {
    pub(crate) engine: Engine,
    shadow: Shadow<'a>,
    build_folder: PathBuf,
}

/// A program that cargo has built.
#[derive(Debug, Deserialize)]
pub(crate) struct Artifact {
    pub(crate) manifest_path: PathBuf,
    pub(crate) target: Target,
    pub(crate) executable: PathBuf,
}

impl<'a> Sides<'a> {
    pub(crate) fn prepare(
        workspace: &'a Workspace,
        choice: &Choice,
        baseline: Baseline<'_>,
    ) -> Result<OrFinding<Self>> {
        if std::env::var_os(SEED).is_some_and(|seed| !seed.is_empty()) {
            return Err(Error(format!(
                "{SEED} is set, and only tokaido would follow it; unset it to compare the two, or \
                 run the tests under a seed with `try --seed N`"
            )));
        }
        Self::new(workspace, choice, baseline, None)
    }

    /// The same, with what a seeded run `needs` on the side of tokaido.
    pub(crate) fn prepare_for_seeds(
        workspace: &'a Workspace,
        choice: &Choice,
        needs: Needs,
    ) -> Result<OrFinding<Self>> {
        Self::new(workspace, choice, Baseline::Locked, Some(needs))
    }

    fn new(
        workspace: &'a Workspace,
        choice: &Choice,
        baseline: Baseline<'_>,
        seeded: Option<Needs>,
    ) -> Result<OrFinding<Self>> {
        progress::announce("Copying the project");
        let swap = match Swap::find(workspace, choice, &Wishes::default())? {
            Ok(swap) => swap,
            Err(blocked) => return Ok(Err(blocked.why)),
        };
        let (mut old, mut new, path) =
            (revert::on_upstream(workspace)?, swap.files()?, workspace.lockfile());
        let before = Lockfile::parse(&path, &old[&path])?;
        if before.stand_ins().next().is_some() {
            return Err(Error("cargo's configuration patches tokio, so no build is on upstream; take that patch out first".into()));
        } else if before.upstream().next().is_none() {
            return Err(Error(
                "the workspace does not use tokio, so there is nothing to compare".into(),
            ));
        }
        baseline.lock(workspace, &mut old)?;
        let release = Lockfile::parse(&path, &old[&path])?.release().map(|it| it.version.clone());
        let change = Change { old: Some(old[&path].clone()), new: Some(new[&path].clone()), path };
        let moved = lockfile::moves(&workspace.lockfile(), &[change])?;

        workspace.make_target_folder()?;
        let folder = workspace.target_folder.join("tokaido-migrate");
        let lock = lock(folder.join("lock"))?;
        let mut build_folder = folder.join("build");
        if let Some(needs) = seeded {
            test_util::turn_on(workspace, &swap, &folder, needs, &mut new)?;
        }
        if seeded == Some(Needs::Allocator) {
            let sources = allocator::set_aside(workspace);
            // Cargo would take an edited file for the real one, whose time it has.
            if !sources.is_empty() {
                build_folder = folder.join("build-threads");
            }
            new.extend(sources);
        }
        let side = |engine: Engine, edits| {
            // Cargo looks for a workspace no further up than a folder of this name, where it checks
            // its own packages. The target folder may well lie inside another workspace.
            let place = folder.join(engine.to_string()).join("target").join("package");
            let shadow = Shadow::with_sources(workspace, edits, place)?;
            Ok(Side { engine, shadow, build_folder: build_folder.clone() })
        };
        let copies =
            Both { tokio: side(Engine::Tokio, &old)?, tokaido: side(Engine::Tokaido, &new)? };
        if let Some(needs) = seeded {
            test_util::check(&copies.tokaido.shadow.resolve_making_room()?, needs)?;
        }
        Ok(Ok(Self { copies, mode: swap.mode, moved, release, folder, _lock: lock }))
    }

    /// Builds both with these `arguments` of cargo, and has `keep` take what it needs of each. The
    /// second build may replace the files of the first.
    pub(crate) fn build<T>(
        &self,
        arguments: &[&str],
        keep: impl Fn(&Side<'_>, Vec<Artifact>) -> Result<T>,
    ) -> Result<OrFinding<Both<T>>> {
        let Both { tokio, tokaido } = &self.copies;
        let first = keep(tokio, self.build_on_tokio(arguments)?)?;
        Ok(match tokaido.build(arguments)? {
            Ok(artifacts) => Ok(Both { tokio: first, tokaido: keep(tokaido, artifacts)? }),
            Err(said) => Err(builds_only_on_tokio(said)),
        })
    }

    /// Builds on tokaido. Only if that fails does it build on tokio, to see whose fault it is.
    pub(crate) fn build_on_tokaido(&self, arguments: &[&str]) -> Result<OrFinding<Vec<Artifact>>> {
        match self.copies.tokaido.build(arguments)? {
            Ok(artifacts) => Ok(Ok(artifacts)),
            Err(said) => {
                self.build_on_tokio(arguments)?;
                Ok(Err(builds_only_on_tokio(said)))
            }
        }
    }

    fn build_on_tokio(&self, arguments: &[&str]) -> Result<Vec<Artifact>> {
        let built = self.copies.tokio.build(arguments)?;
        built.map_err(|said| Error(format!("the project does not build on tokio\n{said}")))
    }

    /// A line for each other difference between the two, which may explain one in the results.
    pub(crate) fn preface(&self) -> String {
        let each = |Move { name, from, to }: &Move| {
            format!("On tokaido, `{name}` is at {to} in place of {from}.\n")
        };
        self.moved.iter().map(each).collect::<String>() + "\n"
    }
}

impl Side<'_> {
    /// Cargo on this copy. `arguments` start with the subcommand.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.shadow.command(arguments);
        command.arg("--target-dir").arg(&self.build_folder);
        // The user's own builds must not find these, and the output must have its usual form.
        let folder = toml_edit::Value::from(self.build_folder.display().to_string());
        let settings =
            [&format!("build.build-dir={folder}"), "term.quiet=false", "term.verbose=false"];
        command.args(settings.into_iter().flat_map(|setting| ["--config", setting]));
        command
    }

    /// `text`, with the project's paths in place of the copy's.
    pub(crate) fn reveal(&self, text: &str) -> String {
        self.shadow.reveal(text)
    }

    /// The programs that were built, or else what the compiler said.
    fn build(&self, arguments: &[&str]) -> Result<std::result::Result<Vec<Artifact>, String>> {
        let mut command = self.command(arguments);
        command.args(["--message-format", "json-render-diagnostics"]).env_remove(SEED);
        let run = process::watch(&format!("Building on {}", self.engine), &mut command, None)?;
        let (messages, said): (Vec<&str>, Vec<&str>) =
            run.output.lines().partition(|it| it.starts_with('{'));
        if !run.succeeded {
            return Ok(Err(process::first_lines(from_first_error(&self.reveal(&said.join("\n"))))));
        }
        let artifacts = messages.into_iter().filter_map(|line| serde_json::from_str(line).ok());
        let real = |it: Artifact| Artifact {
            manifest_path: self.reveal(&it.manifest_path.to_string_lossy()).into(),
            ..it
        };
        Ok(Ok(artifacts.map(real).collect()))
    }
}

fn builds_only_on_tokio(said: String) -> Diagnostic {
    Diagnostic::error(Code::BuildFails, "the project builds on tokio, but not on tokaido")
        .notes([said])
        .help("`tokaido-migrate scan` lists your uses of the items that tokaido lacks")
}

fn lock(path: PathBuf) -> Result<File> {
    let take = || {
        std::fs::create_dir_all(paths::folder(&path))?;
        let file = File::create(&path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                progress::announce("Waiting for another run of tokaido-migrate to end");
                file.lock()?;
            }
            other => other?,
        }
        std::io::Result::Ok(file)
    };
    take().map_err(|cause| Error::file("lock", &path, cause))
}
