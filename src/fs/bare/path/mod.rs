//! What takes the place of `std::path`: Unix paths that are always text.
//!
//! The types may have only what std's have, so that code which builds with them builds with std.

mod conversions;
mod os_str;

use alloc::borrow::Cow;
use alloc::string::String;
use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};

pub use os_str::{OsStr, OsString};

/// A borrowed path: text with `/` between its parts. With std it is `std::path::Path`.
///
/// Paths are compared part by part, so `a//b/` equals `a/b`.
#[repr(transparent)]
pub struct Path(OsStr);

/// An owned path. With std it is `std::path::PathBuf`.
#[derive(Clone, Default)]
pub struct PathBuf(String);

/// One step of a path. The order of the variants is that of std's paths.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Part<'a> {
    Root,
    Current,
    Parent,
    Name(&'a str),
}

/// Cuts off each `/` and `/.` at the end, but not the root.
fn trim_end(mut path: &str) -> &str {
    while path.len() > 1 && (path.ends_with('/') || path.ends_with("/.")) {
        path = &path[..path.len() - 1];
    }
    path
}

impl Path {
    /// Views text as a path, without copying it.
    #[allow(unsafe_code)]
    pub fn new<S: AsRef<OsStr> + ?Sized>(s: &S) -> &Path {
        // SAFETY: `Path` is a transparent wrapper of `OsStr`.
        unsafe { &*(core::ptr::from_ref(s.as_ref()) as *const Path) }
    }

    pub(super) fn text(&self) -> &str {
        self.0.text()
    }

    fn parts(&self) -> impl DoubleEndedIterator<Item = Part<'_>> {
        let start = match self.text().split('/').next() {
            _ if self.is_absolute() => Some(Part::Root),
            Some(".") => Some(Part::Current),
            _ => None,
        };
        let rest = self.text().split('/').filter_map(|part| match part {
            "" | "." => None,
            ".." => Some(Part::Parent),
            name => Some(Part::Name(name)),
        });
        start.into_iter().chain(rest)
    }

    /// The file name's stem, and its extension if it has one.
    fn stem_and_extension(&self) -> Option<(&str, Option<&str>)> {
        let name = self.file_name()?.text();
        Some(match name.rsplit_once('.') {
            None | Some(("", _)) => (name, None),
            Some((stem, extension)) => (stem, Some(extension)),
        })
    }

    /// The whole path as an [`OsStr`].
    pub fn as_os_str(&self) -> &OsStr {
        &self.0
    }

    /// The path as text. Without std this is never `None`.
    pub fn to_str(&self) -> Option<&str> {
        self.0.to_str()
    }

    /// The path as text. Without std nothing is lost.
    pub fn to_string_lossy(&self) -> Cow<'_, str> {
        self.0.to_string_lossy()
    }

    /// A value that shows the path in `format!`.
    pub fn display(&self) -> impl fmt::Display + fmt::Debug {
        self.text()
    }

    /// An owned copy.
    pub fn to_path_buf(&self) -> PathBuf {
        PathBuf(self.text().into())
    }

    /// Whether it starts with `/`.
    pub fn is_absolute(&self) -> bool {
        self.text().starts_with('/')
    }

    /// Whether it does not start with `/`.
    pub fn is_relative(&self) -> bool {
        !self.is_absolute()
    }

    /// The path without its last part. That is the empty path for a lone name, and `None` for the
    /// root and for the empty path.
    pub fn parent(&self) -> Option<&Path> {
        let path = Some(trim_end(self.text())).filter(|path| !matches!(*path, "" | "/"))?;
        Some(Path::new(path.rfind('/').map_or("", |last| trim_end(&path[..=last]))))
    }

    /// The last part, if it is a name: not the root, and not `..`.
    pub fn file_name(&self) -> Option<&OsStr> {
        match self.parts().next_back()? {
            Part::Name(name) => Some(OsStr::new(name)),
            _ => None,
        }
    }

    /// The file name without its [extension](Self::extension).
    pub fn file_stem(&self) -> Option<&OsStr> {
        Some(OsStr::new(self.stem_and_extension()?.0))
    }

    /// What follows the last `.` of the file name, unless that `.` starts the name.
    pub fn extension(&self) -> Option<&OsStr> {
        self.stem_and_extension()?.1.map(OsStr::new)
    }

    /// Whether its first parts are those of `base`. Only whole parts count.
    pub fn starts_with<P: AsRef<Path>>(&self, base: P) -> bool {
        let mut own = self.parts();
        base.as_ref().parts().all(|part| own.next() == Some(part))
    }

    /// Whether its last parts are those of `child`. Only whole parts count.
    pub fn ends_with<P: AsRef<Path>>(&self, child: P) -> bool {
        let mut own = self.parts();
        child.as_ref().parts().rev().all(|part| own.next_back() == Some(part))
    }

    /// A copy after [`PathBuf::push`].
    #[must_use]
    pub fn join<P: AsRef<Path>>(&self, path: P) -> PathBuf {
        let mut joined = self.to_path_buf();
        joined.push(path);
        joined
    }

    /// A copy after [`PathBuf::set_file_name`].
    #[must_use]
    pub fn with_file_name<S: AsRef<OsStr>>(&self, file_name: S) -> PathBuf {
        let mut changed = self.to_path_buf();
        changed.set_file_name(file_name);
        changed
    }

    /// A copy after [`PathBuf::set_extension`].
    #[must_use]
    #[track_caller]
    pub fn with_extension<S: AsRef<OsStr>>(&self, extension: S) -> PathBuf {
        let mut changed = self.to_path_buf();
        changed.set_extension(extension);
        changed
    }
}

impl PathBuf {
    /// The empty path.
    pub fn new() -> PathBuf {
        Self::default()
    }

    /// Borrows it as a [`Path`].
    pub fn as_path(&self) -> &Path {
        Path::new(&self.0)
    }

    /// Returns the whole path as an [`OsString`].
    pub fn into_os_string(self) -> OsString {
        self.0.into()
    }

    /// Appends `path` after a `/`. An absolute `path` replaces the whole.
    pub fn push<P: AsRef<Path>>(&mut self, path: P) {
        let path = path.as_ref();
        if path.is_absolute() {
            self.0.clear();
        } else if !self.0.is_empty() && !self.0.ends_with('/') {
            self.0.push('/');
        }
        self.0.push_str(path.text());
    }

    /// Changes it to its [parent](Path::parent), and returns whether it had one.
    pub fn pop(&mut self) -> bool {
        let length = self.parent().map(|parent| parent.text().len());
        length.map(|length| self.0.truncate(length)).is_some()
    }

    /// Replaces the [file name](Path::file_name), or appends `file_name` if there is none.
    pub fn set_file_name<S: AsRef<OsStr>>(&mut self, file_name: S) {
        if self.file_name().is_some() {
            self.pop();
        }
        self.push(file_name.as_ref());
    }

    /// Replaces or adds the [extension](Path::extension), or removes it if `extension` is empty.
    /// Returns `false`, and does nothing, if there is no file name.
    ///
    /// # Panics
    ///
    /// If `extension` contains a `/`.
    #[track_caller]
    pub fn set_extension<S: AsRef<OsStr>>(&mut self, extension: S) -> bool {
        let new = extension.as_ref().text();
        assert!(!new.contains('/'), "extension cannot contain path separators: {new:?}");
        let Some((_, old)) = self.stem_and_extension() else { return false };
        self.0.truncate(trim_end(&self.0).len() - old.map_or(0, |old| old.len() + 1));
        if !new.is_empty() {
            self.0.extend([".", new]);
        }
        true
    }
}

macro_rules! compare_by_parts {
    ($($path:ty),*) => {$(
        impl PartialEq for $path {
            fn eq(&self, other: &Self) -> bool {
                self.parts().eq(other.parts())
            }
        }

        impl Eq for $path {}

        impl PartialOrd for $path {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl Ord for $path {
            fn cmp(&self, other: &Self) -> Ordering {
                self.parts().cmp(other.parts())
            }
        }

        impl Hash for $path {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.parts().for_each(|part| part.hash(state));
            }
        }

        impl fmt::Debug for $path {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.text().fmt(f)
            }
        }
    )*};
}

compare_by_parts!(Path, PathBuf);
