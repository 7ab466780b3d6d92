//! Turns tokaido's feature `test-util` on in a copy of a workspace.
//!
//! The members may know tokaido under any name, or only through their dependencies. So none of their
//! own entries changes. Each gets a dependency on a package that asks for the feature, and cargo
//! unifies the features. That package has no library, so cargo neither builds nor links it.

use std::path::Path;

use semver::Version;
use toml_edit::value;

use crate::apply::Swap;
use crate::cargo::PackageExt;
use crate::edit::manifest::inline_table;
use crate::error::{Error, Result};
use crate::lockfile::Lockfile;
use crate::paths;
use crate::shadow::Edits;
use crate::workspace::Workspace;

const PACKAGE: &str = "tokaido-test-util";

/// What a seeded run needs of tokaido.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Needs {
    Seeds,
    /// Faults, and tests on several threads.
    Modes,
    /// Those, with a global allocator in which a seed holds threads up.
    Allocator,
}

/// Writes a package that asks for what a run `needs` into the tool's `folder`, and adds the members'
/// dependencies on it to `edits`.
pub(crate) fn turn_on(
    workspace: &Workspace,
    swap: &Swap<'_>,
    folder: &Path,
    needs: Needs,
    edits: &mut Edits,
) -> Result<()> {
    let feature = if needs == Needs::Allocator { "__holding_allocator" } else { "test-util" };
    let package = folder.join(PACKAGE);
    let path = package.join("Cargo.toml");
    let tokaido = swap.tokaido(&path);
    let tokaido = inline_table(tokaido.iter().map(|(key, text)| (*key, text.as_str())));
    let tokaido = tokaido.trim_end_matches(" }");
    let manifest = format!(
        "[package]\nname = \"{PACKAGE}\"\nversion = \"0.0.0\"\nedition = \"2021\"\n\n[workspace]\n\n\
         [dependencies]\ntokaido = {tokaido}, default-features = false, features = [\"{feature}\"] }}\n"
    );
    paths::write(&path, &manifest)?;
    paths::write(&package.join("src").join("main.rs"), "fn main() {}\n")?;

    for path in workspace.members.iter().map(|member| member.manifest()) {
        let text = edits.get(path).cloned().map_or_else(|| paths::read(path), Ok)?;
        let mut manifest = paths::toml(path, &text)?;
        // A build script or a proc macro may start a runtime too, and it sees the tests' seed.
        for kind in ["dev-dependencies", "build-dependencies"] {
            manifest["target"]["cfg(all())"][kind][PACKAGE]["path"] =
                value(package.display().to_string());
        }
        edits.insert(path.to_owned(), manifest.to_string());
    }
    Ok(())
}

/// Makes sure that the tests will follow a seed: a run that ignored it would look clean.
pub(crate) fn check(lockfile: &Lockfile, needs: Needs) -> Result<()> {
    let (what, first) = match needs {
        Needs::Seeds => ("seeds", Version::new(0, 2, 0)),
        Needs::Modes | Needs::Allocator => ("`--faults` and `--threads`", Version::new(0, 3, 0)),
    };
    match lockfile.tokaidos().collect::<Vec<_>>()[..] {
        [only] if only.version >= first => Ok(()),
        [only] => Err(Error(format!(
            "{what} need tokaido {first} or later, and this is {}; name a newer one with \
             `--path` or `--git`",
            only.version
        ))),
        _ => Err(Error(
            "the workspace has two copies of tokaido, and a seed would reach only one; name the \
             one in use with `--path` or `--git`"
                .into(),
        )),
    }
}
