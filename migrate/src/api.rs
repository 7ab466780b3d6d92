//! What tokaido offers, from `api.txt`, which is generated from its public API.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

/// The table. Its paths leave out the crate's name: `sync::Mutex::lock`.
pub(crate) static API: LazyLock<Api> = LazyLock::new(|| Api::parse(include_str!("api.txt")));

/// Types of `core` that tokio re-exports. The table does not list their members.
const FROM_CORE: [&str; 2] = ["io::Result", "time::Duration"];

/// Types that are std's where there is std. The table lists only the members that they have without.
const FROM_STD: &str = "fs::FileType fs::Metadata fs::OsStr fs::OsString fs::Path fs::PathBuf \
    io::Cursor io::Error io::ErrorKind io::IoSlice io::SeekFrom";

/// Members of std's traits, which a path may name on any type that implements them.
const STD_TRAIT_MEMBERS: &str = "Error Output Owned Target add add_assign as_fd as_handle as_mut \
    as_raw_fd as_raw_handle as_raw_socket as_ref as_socket bitand bitor bitor_assign borrow \
    borrow_mut clamp clone clone_from cmp default deref deref_mut drop eq extend fmt from \
    from_iter from_raw_fd from_raw_handle from_raw_socket ge gt hash into into_future into_raw_fd \
    into_raw_socket le lt max min ne partial_cmp poll source sub sub_assign to_owned to_string \
    try_from try_into";

#[derive(Clone, Copy, Debug)]
struct Entry {
    kind: &'static str,
    portable: bool,
}

impl Entry {
    fn is_type(self) -> bool {
        matches!(self.kind, "struct" | "enum" | "trait" | "type")
    }
}

/// How far tokaido supports a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Support {
    Missing,
    WithStd,
    Portable,
}

#[derive(Debug, Default)]
pub(crate) struct Api {
    entries: HashMap<&'static str, Entry>,
    /// The last segment of each path that a glob import of a module can bring in.
    names: HashSet<&'static str>,
    trait_members: HashSet<&'static str>,
}

impl Api {
    fn parse(table: &'static str) -> Self {
        let mut api = Self::default();
        api.entries.insert("", Entry { kind: "mod", portable: true });
        api.trait_members.extend(STD_TRAIT_MEMBERS.split(' '));
        for line in table.lines() {
            let mut fields = line.split('\t');
            let (Some(path), Some(kind)) = (fields.next(), fields.next()) else { continue };
            let entry = Entry { kind, portable: fields.next() == Some("portable") };
            // A module may share its name with a function or a macro.
            if kind == "mod" || !api.entries.contains_key(path) {
                api.entries.insert(path, entry);
            }
            let (parent, name) = split(path);
            match api.entries.get(parent).map(|parent| parent.kind) {
                Some("mod") => api.names.insert(name),
                Some("trait") => api.trait_members.insert(name),
                _ => false,
            };
        }
        api
    }

    pub(crate) fn contains(&self, path: &str) -> bool {
        self.entries.contains_key(path)
    }

    pub(crate) fn is_type(&self, path: &str) -> bool {
        self.entries.get(path).is_some_and(|entry| entry.is_type())
    }

    /// Whether some module of tokaido has an item called `name`.
    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Whether a longer path can go through `path`. None goes through a function or a macro.
    pub(crate) fn has_members(&self, path: &str) -> bool {
        self.entries.get(path).is_none_or(|entry| entry.kind == "mod" || entry.is_type())
    }

    /// `in_own_trait` says whether a trait of the scanned crate has a member of that name.
    pub(crate) fn support(&self, path: &str, in_own_trait: impl Fn(&str) -> bool) -> Support {
        let (parent, name) = split(path);
        let through_type = self.entries.get(parent).filter(|entry| {
            let opaque = entry.kind == "type" || FROM_CORE.contains(&parent);
            entry.is_type() && (opaque || self.trait_members.contains(name) || in_own_trait(name))
        });
        match self.entries.get(path).or(through_type) {
            Some(Entry { portable: true, .. }) => Support::Portable,
            Some(_) => Support::WithStd,
            None if FROM_STD.split(' ').any(|known| known == parent) => Support::WithStd,
            None => Support::Missing,
        }
    }

    /// The methods that need std although their type does not, as the type and the method's name.
    pub(crate) fn std_methods_of_portable_types(
        &self,
    ) -> impl Iterator<Item = (&'static str, &'static str)> {
        let with_std = self.entries.iter().filter(|(_, it)| it.kind == "method" && !it.portable);
        let is_portable = |owner: &str| self.entries.get(owner).is_some_and(|it| it.portable);
        with_std.map(|(path, _)| split(path)).filter(move |(owner, _)| is_portable(owner))
    }
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once("::").unwrap_or(("", path))
}

/// `path`, then `more`. Either may be empty.
pub(crate) fn join(path: &str, more: &str) -> String {
    let separator = if path.is_empty() || more.is_empty() { "" } else { "::" };
    format!("{path}{separator}{more}")
}
