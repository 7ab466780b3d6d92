//! The shell command that runs one test under one seed again.

use std::env;
use std::path::Path;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::trial::Options;
use crate::trial::results::Suite;
use crate::workspace::Workspace;

const TOOL: &str = "tokaido-migrate";

/// The words that all such commands share. They lead to the very build that has failed.
pub(super) struct Replay(Vec<String>);

impl Replay {
    pub(super) fn new(workspace: &Workspace, options: &Options) -> Result<Self> {
        let mut words = [program(), vec!["try".to_owned()]].concat();
        if !is_same_file(Path::new("."), &workspace.root) {
            words.push(workspace.root.display().to_string());
        }
        // A narrower choice of packages would change their features.
        words.extend(workspace.chosen.iter().flat_map(|name| ["-p".to_owned(), name.clone()]));
        words.extend(options.choice.flags()?);
        words.extend(options.build_flags().into_iter().map(str::to_owned));
        words.extend(options.seeding.modes().map(str::to_owned));
        words.extend(workspace.cargo.offline.then(|| "--offline".to_owned()));
        Ok(Self(words))
    }

    /// The command that runs `suite` with `arguments`, and ends it after `timeout`.
    pub(super) fn command(
        &self,
        seed: u64,
        departures: Option<&str>,
        suite: &Suite,
        timeout: Option<Duration>,
        arguments: &[&str],
    ) -> Result<String> {
        let (seed, timeout) = (seed.to_string(), timeout.map(|it| it.as_secs().to_string()));
        let mut words: Vec<&str> = self.0.iter().map(String::as_str).collect();
        words.extend(["--seed", &seed]);
        words.extend(departures.iter().flat_map(|list| ["--departures", list]));
        words.extend(suite.flags());
        words.extend(timeout.iter().flat_map(|seconds| ["--timeout", seconds]));
        words.extend((!arguments.is_empty()).then_some("--"));
        words.extend(arguments);
        shlex::try_join(words).map_err(|cause| Error(format!("cannot quote a command: {cause}")))
    }
}

/// How a shell starts this very program: by its name if `PATH` leads to it, or else by its path.
fn program() -> Vec<String> {
    let own = env::current_exe().unwrap_or_default();
    let by_name = match own.file_stem().and_then(|stem| stem.to_str()) {
        Some(TOOL) => vec![TOOL.to_owned()],
        Some("cargo-tokaido-migrate") => vec!["cargo".to_owned(), TOOL.to_owned()],
        // It is a library here, in a program whose own arguments are unknown.
        _ => return vec![TOOL.to_owned()],
    };
    let (folders, file) =
        (env::var_os("PATH").unwrap_or_default(), own.file_name().unwrap_or_default());
    let found = env::split_paths(&folders).map(|it| it.join(file)).find(|it| it.is_file());
    match found {
        Some(found) if is_same_file(&found, &own) => by_name,
        _ => vec![own.display().to_string()],
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}
