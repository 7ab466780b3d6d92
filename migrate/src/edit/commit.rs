//! Writes several files, all or none.
//!
//! Each new text, and a copy of each old one, is first written and synced beside its file. Only
//! then do the renames begin, so undoing them needs no space on the disk.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::Change;
use crate::error::{Error, Result};
use crate::paths;

struct Staged {
    /// The file itself, where the path is a link.
    target: PathBuf,
    new: Option<TempPath>,
    old: Option<TempPath>,
}

pub(crate) fn commit(changes: &[Change]) -> Result<()> {
    let stage = |change: &Change| stage(change).map_err(|cause| failed(&change.path, &cause));
    let outcome = changes.iter().map(stage).collect::<Result<_>>().and_then(install);
    // A folder that was made for a file goes with it.
    for change in changes.iter().filter(|change| !change.path.exists()) {
        let _ = change.path.ancestors().skip(1).try_for_each(fs::remove_dir);
    }
    outcome
}

fn failed(path: &Path, cause: &io::Error) -> Error {
    Error::file("write", path, format!("{cause}; no file was changed"))
}

fn stage(change: &Change) -> io::Result<Staged> {
    let target = change.path.canonicalize().unwrap_or_else(|_| change.path.clone());
    if fs::read_to_string(&target).ok() != change.old {
        return Err(io::Error::other("something else changed it meanwhile"));
    }
    let original = fs::metadata(&target).ok();
    if original.as_ref().is_some_and(|original| original.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    fs::create_dir_all(paths::folder(&target))?;
    let write = |text: &String| {
        // Made as any new file is, so that the user's umask applies.
        let mut builder = tempfile::Builder::new();
        let mut file = builder
            .prefix(".tokaido-migrate-")
            .make_in(paths::folder(&target), |it| fs::File::create_new(it))?;
        if let Some(original) = &original {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Root would otherwise take the file from its owner. Others may keep the group only.
                let _ = fchown(&file, Some(original.uid()), Some(original.gid()))
                    .or_else(|_| fchown(&file, None, Some(original.gid())));
            }
            file.as_file().set_permissions(original.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        io::Result::Ok(file.into_temp_path())
    };
    Ok(Staged {
        new: change.new.as_ref().map(write).transpose()?,
        old: change.old.as_ref().map(write).transpose()?,
        target,
    })
}

fn install(staged: Vec<Staged>) -> Result<()> {
    let mut done: Vec<(PathBuf, Option<TempPath>)> = Vec::new();
    for Staged { target, new, old } in staged {
        let installed = match new {
            Some(new) => new.persist(&target).map_err(|refusal| refusal.error),
            None => fs::remove_file(&target),
        };
        if let Err(cause) = installed {
            done.into_iter().try_for_each(|(target, old)| restore(&target, old))?;
            return Err(failed(&target, &cause));
        }
        done.push((target, old));
    }
    Ok(())
}

fn restore(target: &Path, old: Option<TempPath>) -> Result<()> {
    let Some(old) = old else {
        return fs::remove_file(target).map_err(|cause| Error::file("remove", target, cause));
    };
    old.persist(target).map_err(|refusal| {
        let copy = refusal.path.keep().unwrap_or_default();
        Error::file(
            "restore",
            target,
            format!("{}; its old text is in {}", refusal.error, copy.display()),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(folder: &Path, name: &str, old: Option<&str>) -> Change {
        let path = folder.join(name);
        if let Some(old) = old {
            fs::write(&path, old).unwrap();
        }
        Change { path, old: old.map(str::to_owned), new: Some("new".to_owned()) }
    }

    #[test]
    fn a_failed_rename_undoes_the_earlier_ones() {
        let folder = tempfile::tempdir().unwrap();
        let changes = [("a", Some("old")), ("b", None), ("c", None)]
            .map(|(name, old)| change(folder.path(), name, old));
        let staged = changes.iter().map(|change| stage(change).unwrap()).collect();
        fs::create_dir(&changes[2].path).unwrap();

        assert!(install(staged).unwrap_err().0.contains("no file was changed"));
        assert_eq!(fs::read_to_string(&changes[0].path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2, "only `a` and the folder `c`");
    }

    #[test]
    fn a_file_that_changed_since_it_was_read_is_not_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let changes = [change(folder.path(), "a", Some("old"))];
        fs::write(&changes[0].path, "theirs").unwrap();

        assert!(commit(&changes).unwrap_err().0.contains("changed it meanwhile"));
        assert_eq!(fs::read_to_string(&changes[0].path).unwrap(), "theirs");
    }
}
