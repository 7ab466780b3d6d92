//! Copies a project's other files beside its manifests, so that the copy can be built and tested.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Shadow;
use crate::error::{Error, Result};
use crate::paths;

/// Copies each package among `written`, the files that the shadow is about to write, and links to
/// what lies around them in the repository.
pub(super) fn copy(shadow: &Shadow<'_>, written: &[&PathBuf]) -> Result<()> {
    let manifests = written.iter().filter(|path| path.ends_with("Cargo.toml") && path.exists());
    let mut tops: Vec<&Path> = manifests.map(|manifest| paths::folder(manifest)).collect();
    tops.sort();
    tops.dedup_by(|inner, outer| inner.starts_with(outer));
    let copier = Copier { shadow, written, tops: &tops };
    tops.iter().try_for_each(|top| copier.folder(top))?;

    // Code may reach up for a file, as in `include_str!("../../README.md")`.
    let root = &shadow.workspace.root;
    let height = root.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    for above in root.ancestors().take(height + 1) {
        for real in entries(above)?
            .iter()
            .filter(|real| !copier.is_output(real) && !copier.is_written(real))
        {
            // This fails where a copy is in the way, and where Windows allows no links.
            let _ = link(real, &shadow.path(real));
        }
    }
    Ok(())
}

struct Copier<'a> {
    shadow: &'a Shadow<'a>,
    written: &'a [&'a PathBuf],
    tops: &'a [&'a Path],
}

impl Copier<'_> {
    fn is_output(&self, real: &Path) -> bool {
        real == self.shadow.workspace.target_folder || real.join("CACHEDIR.TAG").is_file()
    }

    /// No link may lead there, or the real files would be written through it.
    fn is_written(&self, real: &Path) -> bool {
        self.written.iter().any(|path| path.starts_with(real))
    }

    fn folder(&self, real: &Path) -> Result<()> {
        let copy = self.shadow.path(real);
        fs::create_dir_all(&copy).map_err(|cause| Error::file("create", &copy, cause))?;
        for entry in entries(real)? {
            if entry.is_dir() && !entry.is_symlink() {
                if !self.is_output(&entry) && !entry.ends_with(".git") {
                    self.folder(&entry)?;
                }
            } else if entry.is_dir() && self.is_written(&entry) {
                self.folder(&entry)?;
            } else {
                self.file(&entry).map_err(|cause| Error::file("copy", &entry, cause))?;
            }
        }
        Ok(())
    }

    /// A link stays one, and leads to the copy of its target if there is any. Sockets and the like
    /// are left out.
    fn file(&self, real: &Path) -> io::Result<()> {
        let (copy, found) = (self.shadow.path(real), fs::symlink_metadata(real)?);
        if found.is_symlink() {
            let written = fs::read_link(real)?;
            let target = paths::normalize(&paths::folder(real).join(&written));
            match self.tops.iter().any(|top| target.starts_with(top)) {
                true if written.is_relative() => link(&written, &copy),
                true => link(&self.shadow.path(&target), &copy),
                false => link(&target, &copy),
            }
        } else if found.is_file() {
            let mut file = File::create(&copy)?;
            io::copy(&mut File::open(real)?, &mut file)?;
            // Cargo tells by the time what it has to build again.
            file.set_modified(found.modified()?)?;
            file.set_permissions(found.permissions())
        } else {
            Ok(())
        }
    }
}

/// Gives the file at `copy` the time of `real`, or a fixed one if there is no such file.
pub(super) fn keep_time(real: &Path, copy: &Path) -> io::Result<()> {
    let time = fs::metadata(real).and_then(|it| it.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
    File::options().write(true).open(copy)?.set_modified(time)
}

/// A folder that the user may not read, such as a database's, is no part of a build.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    match fs::read_dir(folder).and_then(|all| all.map(|entry| Ok(entry?.path())).collect()) {
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => Ok(Vec::new()),
        other => other.map_err(|cause| Error::file("read", folder, cause)),
    }
}

#[cfg(unix)]
fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(windows)]
fn link(target: &Path, link: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    let is_folder = paths::folder(link).join(target).is_dir();
    if is_folder { symlink_dir(target, link) } else { symlink_file(target, link) }
}
