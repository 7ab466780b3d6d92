//! Copies a project's other files beside its manifests, so that the copy can be built and tested.
//!
//! A test may write to any path that it can reach from its package. So nothing here is shared with
//! the real project: what lies around the workspace, and what its links lead to, is copied too.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ignore::{DirEntry, WalkBuilder};

use super::{Shadow, git};
use crate::error::{Error, Result};
use crate::{paths, progress};

/// The most that is copied of one file or folder outside the workspace.
const LIMIT: u64 = 256 << 20;
/// What a file costs besides its bytes.
const BLOCK: u64 = 4 << 10;

/// Copies each package among `written`, the files that the shadow is about to write, and what lies
/// around the workspace in its repository.
pub(super) fn copy(shadow: &Shadow<'_>, written: &[&PathBuf]) -> Result<()> {
    let manifests = written.iter().filter(|path| path.ends_with("Cargo.toml") && path.exists());
    let mut tops: Vec<PathBuf> = manifests.map(|it| paths::folder(it).to_owned()).collect();
    tops.sort();
    tops.dedup_by(|inner, outer| inner.starts_with(outer));
    let mut copier = Copier { shadow, written, done: tops.clone(), links: Vec::new() };
    tops.iter().try_for_each(|top| copier.whole(top))?;

    // Code may reach up for a file, as in `include_str!("../../README.md")`.
    let root = &shadow.workspace.root;
    let height = root.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    for above in root.ancestors().skip(1).take(height) {
        let beside = copier.walker(above).max_depth(Some(1)).build();
        for entry in readable(beside) {
            match entry? {
                entry if entry.depth() == 0 || entry.path_is_symlink() => copier.entry(&entry)?,
                entry => {
                    copier.outside(entry.path())?;
                }
            }
        }
    }
    while let Some(real) = copier.links.pop() {
        copier.link(&real)?;
    }
    Ok(())
}

struct Copier<'a> {
    shadow: &'a Shadow<'a>,
    written: &'a [&'a PathBuf],
    /// The files and folders that have a copy.
    done: Vec<PathBuf>,
    /// The links that are still to make. They come last, so that no file is written through one.
    links: Vec<PathBuf>,
}

impl Copier<'_> {
    /// Lists `real` and what it holds, without git's folders and what builds have left.
    fn walker(&self, real: &Path) -> WalkBuilder {
        let (target, done) = (self.shadow.workspace.target_folder.clone(), self.done.clone());
        let mut walker = WalkBuilder::new(real);
        walker.standard_filters(false).filter_entry(move |entry| {
            let path = entry.path();
            let is_output = path == target || path.join("CACHEDIR.TAG").is_file();
            !is_output
                && entry.file_name() != OsStr::new(".git")
                && !done.iter().any(|it| it == path)
        });
        walker
    }

    fn whole(&mut self, real: &Path) -> Result<()> {
        readable(self.walker(real).build()).try_for_each(|entry| self.entry(&entry?))
    }

    /// Copies `real` if it is small enough, as it is or without what git ignores. Tells whether it was.
    fn outside(&mut self, real: &Path) -> Result<bool> {
        if self.done.iter().any(|done| real.starts_with(done)) {
            return Ok(true);
        }
        for is_lean in [false, true] {
            let (mut entries, mut size) = (Vec::new(), 0);
            for entry in readable(self.walker(real).git_ignore(is_lean).parents(is_lean).build()) {
                let entry = entry?;
                size += BLOCK + entry.metadata().map_or(0, |found| found.len());
                entries.push(entry);
                if size > LIMIT {
                    break;
                }
            }
            if size <= LIMIT {
                entries.iter().try_for_each(|entry| self.entry(entry))?;
                self.done.push(real.to_owned());
                return Ok(true);
            }
        }
        progress::announce(&format!("  {} is too large to copy", real.display()));
        Ok(false)
    }

    /// Sockets and the like are left out.
    fn entry(&mut self, entry: &DirEntry) -> Result<()> {
        let (real, copy) = (entry.path(), self.shadow.path(entry.path()));
        let is_link = entry.depth() > 0 && entry.path_is_symlink();
        let copied = if is_link && real.is_dir() && self.is_written(real) {
            return self.whole(real);
        } else if is_link {
            self.links.push(real.to_owned());
            Ok(())
        } else if real.is_dir() {
            fs::create_dir_all(&copy).and_then(|()| git::copy(real, &copy))
        } else if real.is_file() {
            fs::create_dir_all(paths::folder(&copy)).and_then(|()| file(real, &copy))
        } else {
            Ok(())
        };
        match copied {
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => Ok(()),
            other => other.map_err(|cause| Error::file("copy", real, cause)),
        }
    }

    /// No link may lead there, or the shadow would write the real files through it.
    fn is_written(&self, real: &Path) -> bool {
        self.written.iter().any(|path| path.starts_with(real))
    }

    /// A link stays one, and leads to the copy of its target. Only a device, or what is too large to
    /// copy, is reached in its real place.
    fn link(&mut self, real: &Path) -> Result<()> {
        let text = fs::read_link(real).map_err(|cause| Error::file("read", real, cause))?;
        let named = paths::normalize(&paths::folder(real).join(&text));
        let target = dunce::canonicalize(real).unwrap_or_else(|_| named.clone());
        let is_copied =
            !target.exists() || (target.is_dir() || target.is_file()) && self.outside(&target)?;
        let text = match is_copied {
            true if text.is_relative() && named == target => text,
            true => self.shadow.path(&target),
            false => target,
        };
        link(&text, &self.shadow.path(real)).map_err(|cause| Error::file("copy", real, cause))
    }
}

/// A folder that the user may not read, such as a database's, is no part of a build. Nor is one that
/// has just gone.
fn readable(walk: ignore::Walk) -> impl Iterator<Item = Result<DirEntry>> {
    use io::ErrorKind::{NotFound, PermissionDenied};
    walk.filter_map(|entry| match entry {
        Ok(entry) => Some(Ok(entry)),
        Err(cause) if matches!(cause.io_error()?.kind(), NotFound | PermissionDenied) => None,
        Err(cause) => Some(Err(Error(format!("cannot copy the project: {cause}")))),
    })
}

/// Copies a file with its time, by which cargo tells what it has to build again.
pub(super) fn file(real: &Path, copy: &Path) -> io::Result<()> {
    let mut source = File::open(real)?;
    let (mut file, found) = (File::create(copy)?, source.metadata()?);
    io::copy(&mut source, &mut file)?;
    file.set_modified(found.modified()?)?;
    file.set_permissions(found.permissions())
}

/// Gives the file at `copy` the time of `real`, or a fixed one if there is no such file.
pub(super) fn keep_time(real: &Path, copy: &Path) -> io::Result<()> {
    let time = fs::metadata(real).and_then(|it| it.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
    File::options().write(true).open(copy)?.set_modified(time)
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
