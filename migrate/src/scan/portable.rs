//! Which methods need std, and what takes the place of each part of tokio that does.

use std::sync::LazyLock;

use crate::api::{self, API, Support};

const POOL: &str = "the final binary makes one and runs it";

/// An item of tokio, the item of tokaido that replaces it, and what else to know.
const REPLACEMENTS: &[(&str, &str, &str)] = &[
    ("fs::symlink_metadata", "fs::metadata", "which follows links"),
    ("main", "portable::Pool", POOL),
    ("runtime", "portable::Pool", POOL),
    ("runtime::Builder", "portable::Pool", POOL),
    ("runtime::Runtime", "portable::Pool", POOL),
    ("task::JoinSet::spawn_on", "task::JoinSet::spawn", "which uses the installed pool"),
];

/// Types whose replacement speaks for their members.
const MEMBERS_FOLLOW: [&str; 2] = ["runtime::Builder", "runtime::Runtime"];

/// An item, and the types that code gets through it without naming them.
const YIELDS: &[(&str, &[&str])] = &[
    ("fs::DirEntry", &["fs::Metadata"]),
    ("fs::File", &["fs::Metadata"]),
    ("fs::File::options", &["fs::OpenOptions"]),
    ("fs::OpenOptions", &["fs::File", "fs::Metadata"]),
    ("fs::ReadDir", &["fs::DirEntry", "fs::Metadata"]),
    ("fs::metadata", &["fs::Metadata"]),
    ("fs::read_dir", &["fs::DirEntry", "fs::Metadata"]),
    ("sync::broadcast::Sender", &["sync::broadcast::Receiver"]),
    ("sync::broadcast::channel", &["sync::broadcast::Receiver"]),
    ("sync::mpsc::channel", &["sync::mpsc::Receiver", "sync::mpsc::Sender"]),
    ("sync::mpsc::unbounded_channel", &["sync::mpsc::UnboundedReceiver"]),
    ("sync::oneshot::channel", &["sync::oneshot::Receiver"]),
];

/// What `std::fs::Metadata` has and ours lacks. The table of the API does not list std's methods.
const METADATA_WITH_STD: [&str; 4] = ["accessed", "created", "modified", "permissions"];

/// The full path of the replacement for `item`, and a remark, which may be empty.
pub(super) fn replacement(item: &str) -> Option<(String, &'static str)> {
    let item = item.trim_end_matches("::*");
    let owner = item.rsplit_once("::").map(|(owner, _)| owner);
    let listed = owner.filter(|owner| MEMBERS_FOLLOW.contains(owner)).unwrap_or(item);
    if let Some(&(_, portable, remark)) = REPLACEMENTS.iter().find(|row| row.0 == listed) {
        return Some((api::join("tokaido", portable), remark));
    }
    let awaited = item.replace("::blocking_", "::");
    (awaited != item && item.starts_with("sync::") && API.contains(&awaited))
        .then(|| (api::join("tokaido", &awaited), "which is awaited"))
}

/// The methods that need std although their type does not, as the type and the method's name.
fn methods_with_std() -> &'static [(&'static str, &'static str)] {
    static METHODS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
        let of_metadata = METADATA_WITH_STD.map(|name| ("fs::Metadata", name));
        API.std_methods_of_portable_types().chain(of_metadata).collect()
    });
    &METHODS
}

/// Whether some portable type has a method called `name` that needs std.
pub(super) fn may_need_std(name: &str) -> bool {
    methods_with_std().iter().any(|&(_, method)| method == name)
}

/// Whether the type that `item` is or belongs to has a portable method called `name`.
pub(super) fn has_portable_method(item: &str, name: &str) -> bool {
    let owners = [item].into_iter().chain(item.rsplit_once("::").map(|(owner, _)| owner));
    let mut methods = owners.filter(|owner| API.is_type(owner)).map(|owner| api::join(owner, name));
    methods.any(|it| API.contains(&it) && API.support(&it, |_| false) == Support::Portable)
}

/// The methods called `name` that need std, of the types that code which uses `item` may hold.
pub(super) fn methods_of<'a>(item: &'a str, name: &'a str) -> impl Iterator<Item = String> + 'a {
    let covers = move |path: &str| {
        let rest = item.strip_prefix(path);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
            || path.rsplit_once("::").is_some_and(|it| item.strip_suffix("::*") == Some(it.0))
    };
    let holds = move |owner: &str| {
        covers(owner) || YIELDS.iter().any(|(path, types)| covers(path) && types.contains(&owner))
    };
    let found = methods_with_std().iter().filter(move |it| it.1 == name && holds(it.0));
    found.map(|(owner, method)| api::join(owner, method))
}

#[cfg(test)]
mod tests {
    use super::{REPLACEMENTS, YIELDS};
    use crate::api::{API, Support};

    #[test]
    fn each_row_replaces_a_real_item_that_needs_std_with_a_real_portable_one() {
        for (item, portable, _) in REPLACEMENTS {
            assert!(API.contains(item) && API.contains(portable), "{item} or {portable} is gone");
            assert_eq!(API.support(item, |_| false), Support::WithStd, "{item}");
            assert_eq!(API.support(portable, |_| false), Support::Portable, "{portable}");
        }
    }

    #[test]
    fn each_item_that_yields_a_type_is_real() {
        for path in YIELDS.iter().flat_map(|(item, types)| types.iter().chain([item])) {
            assert!(API.contains(path), "{path} is gone");
        }
    }
}
