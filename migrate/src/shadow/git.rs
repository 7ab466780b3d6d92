//! Gives a copy of a folder a git repository of its own, in the state of the real one.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::sources;

/// Stores that may be huge, and what leads to other working trees.
const LEFT_OUT: [&str; 7] =
    ["objects", "lfs", "annex", "modules", "worktrees", "commondir", "gitdir"];

/// Does nothing unless `real` is the top of a working tree. The objects are only borrowed, as by
/// `git clone --shared`: git reads them where they are, and writes new ones into the copy.
pub(super) fn copy(real: &Path, copy: &Path) -> io::Result<()> {
    let (marker, copy) = (real.join(".git"), copy.join(".git"));
    // In a submodule or a linked working tree, these files say where the rest is.
    let own = follow(&marker, "gitdir: ").unwrap_or(marker);
    let common = follow(&own.join("commondir"), "");
    if !own.is_dir() {
        return Ok(());
    }
    for folder in common.iter().chain([&own]) {
        let mut walker = WalkBuilder::new(folder);
        walker.standard_filters(false).follow_links(true).filter_entry(|entry| {
            entry.depth() > 1 || LEFT_OUT.iter().all(|name| entry.file_name() != *name)
        });
        // A link that leads nowhere is left out.
        for entry in walker.build().flatten() {
            let to = copy.join(entry.path().strip_prefix(folder).map_err(io::Error::other)?);
            if entry.path().is_dir() {
                fs::create_dir_all(to)?;
            } else if entry.path().is_file() {
                sources::file(entry.path(), &to)?;
            }
        }
    }
    let objects = common.unwrap_or(own).join("objects");
    fs::create_dir_all(copy.join("objects/info"))?;
    fs::write(copy.join("objects/info/alternates"), format!("{}\n", objects.display()))?;
    // The last value of a setting wins.
    for config in ["config", "config.worktree"].map(|name| copy.join(name)) {
        if config.exists() {
            let mut file = fs::File::options().append(true).open(config)?;
            file.write_all(b"\n[core]\n\tbare = false\n\tworktree = ..\n")?;
        }
    }
    Ok(())
}

/// The path that the file at `path` holds after `prefix`.
fn follow(path: &Path, prefix: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(path).ok()?;
    Some(path.parent()?.join(text.trim_end().strip_prefix(prefix)?))
}
