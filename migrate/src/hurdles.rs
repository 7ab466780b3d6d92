//! What stands in the way of a switch, as far as the manifests and the lockfile show it.

use semver::Version;

use crate::cargo::PackageExt;
use crate::diagnostic::{Code, Diagnostic, Location, few};
use crate::edit::manifest::is_for_another_major;
use crate::error::Result;
use crate::gone;
use crate::source::Sources;
use crate::workspace::Workspace;

/// The oldest Rust that builds tokaido.
const MINIMUM_RUST: Version = Version::new(1, 85, 0);

/// A warning, if selected members promise to build with an older Rust than tokaido does.
pub(crate) fn old_rust(workspace: &Workspace) -> Option<Diagnostic> {
    let older = workspace.selected().filter_map(|member| {
        member.rust_version.as_ref().filter(|own| **own < MINIMUM_RUST).map(|own| (member, own))
    });
    let older: Vec<_> = older.collect();
    let &(first, own) = older.first()?;
    let names =
        few(older.iter().filter(|(_, other)| *other == own).map(|(member, _)| &member.name));
    let [minimum, own] = [&MINIMUM_RUST, own].map(|it| format!("{}.{}", it.major, it.minor));
    let message =
        format!("tokaido needs Rust {minimum}, and the `rust-version` of {names} is {own}");
    let help =
        format!("raise each `rust-version` to {minimum}: an older compiler cannot build tokaido");
    let manifest = Location::file(workspace.name(first.manifest()));
    Some(Diagnostic::warning(Code::OldRust, message).at(manifest).help(help))
}

/// Each thing that keeps a build off tokaido, in words.
pub(crate) fn blocking(workspace: &Workspace, sources: &Sources) -> Result<Vec<String>> {
    let on_another_major = workspace.selected().filter(|member| {
        let mut tokios = member.runtimes().filter(|need| need.name == "tokio");
        tokios.any(|need| is_for_another_major(&need.req.to_string()))
    });
    let names: Vec<&str> = on_another_major.map(|member| member.name.as_str()).collect();
    let locked =
        sources.lockfile.upstream().map(|it| &it.version).find(|it| **it < Version::new(1, 0, 0));
    let outdated = match (names.is_empty(), locked) {
        (false, _) => {
            Some(format!("tokaido replaces tokio 1.x, which is not what {} asks for", few(names)))
        }
        (true, locked) => {
            locked.map(|old| format!("a dependency is on tokio {old}, and tokaido replaces 1.x"))
        }
    };
    let fork = sources.patch.as_ref().filter(|_| sources.patched_to().is_none());
    let fork =
        fork.map(|it| format!("{} patches tokio with {}", workspace.name(&it.file), it.stranger()));
    let gone = gone::find(workspace, sources)?.into_iter();
    let gone = gone.map(|found| format!("{}: {}", found.message, found.help.concat()));
    Ok(outdated.into_iter().chain(fork).chain(gone).collect())
}
