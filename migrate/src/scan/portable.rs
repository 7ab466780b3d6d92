//! What takes the place of each part of tokio that needs std.

use std::sync::LazyLock;

/// An item of tokio, the item of `tokaido::portable` that replaces it, and what else to know.
const REPLACEMENTS: &[(&str, &str, &str)] = &[
    ("fs", "FileSystem", ""),
    ("fs::DirBuilder", "FileSystem::create_dir_all", ""),
    ("fs::File", "File", "a trait: be generic over it"),
    ("fs::File::create", "FileSystem::create", ""),
    ("fs::File::create_new", "FileSystem::open", "with `create_new(true)` in the options"),
    ("fs::File::metadata", "File::metadata", ""),
    ("fs::File::open", "FileSystem::open", "with `read(true)` in the options"),
    ("fs::File::options", "OpenOptions::new", ""),
    ("fs::File::set_len", "File::set_len", ""),
    ("fs::File::sync_all", "File::sync_all", ""),
    ("fs::File::sync_data", "File::sync_data", ""),
    ("fs::OpenOptions", "OpenOptions", ""),
    ("fs::OpenOptions::append", "OpenOptions::append", ""),
    ("fs::OpenOptions::create", "OpenOptions::create", ""),
    ("fs::OpenOptions::create_new", "OpenOptions::create_new", ""),
    ("fs::OpenOptions::new", "OpenOptions::new", ""),
    ("fs::OpenOptions::open", "FileSystem::open", ""),
    ("fs::OpenOptions::read", "OpenOptions::read", ""),
    ("fs::OpenOptions::truncate", "OpenOptions::truncate", ""),
    ("fs::OpenOptions::write", "OpenOptions::write", ""),
    ("fs::create_dir", "FileSystem::create_dir_all", "which also makes the parents"),
    ("fs::create_dir_all", "FileSystem::create_dir_all", ""),
    ("fs::metadata", "FileSystem::metadata", ""),
    ("fs::read", "FileSystem::read", ""),
    ("fs::read_to_string", "Read::read_to_string", "on a file from `FileSystem::open`"),
    ("fs::remove_dir", "FileSystem::remove", ""),
    ("fs::remove_dir_all", "FileSystem::remove_dir_all", ""),
    ("fs::remove_file", "FileSystem::remove", ""),
    ("fs::rename", "FileSystem::rename", ""),
    ("fs::try_exists", "FileSystem::try_exists", ""),
    ("fs::write", "FileSystem::write", ""),
    ("io", "", "its `Read`, `Write` and `Seek`"),
    ("io::AsyncRead", "Read", ""),
    ("io::AsyncReadExt", "Read", ""),
    ("io::AsyncReadExt::read", "Read::read", ""),
    ("io::AsyncReadExt::read_exact", "Read::read_exact", ""),
    ("io::AsyncReadExt::read_to_end", "Read::read_to_end", ""),
    ("io::AsyncReadExt::read_to_string", "Read::read_to_string", ""),
    ("io::AsyncSeek", "Seek", ""),
    ("io::AsyncSeekExt", "Seek", ""),
    ("io::AsyncSeekExt::rewind", "Seek::rewind", ""),
    ("io::AsyncSeekExt::seek", "Seek::seek", "which takes `portable::SeekFrom`"),
    ("io::AsyncSeekExt::stream_position", "Seek::stream_position", ""),
    ("io::AsyncWrite", "Write", ""),
    ("io::AsyncWriteExt", "Write", ""),
    ("io::AsyncWriteExt::flush", "Write::flush", ""),
    ("io::AsyncWriteExt::shutdown", "Write::flush", "then drop the file"),
    ("io::AsyncWriteExt::write", "Write::write", ""),
    ("io::AsyncWriteExt::write_all", "Write::write_all", ""),
    ("io::Error", "Error", ""),
    ("io::ErrorKind", "ErrorKind", ""),
    ("io::Result", "Result", ""),
    ("io::SeekFrom", "SeekFrom", ""),
    ("main", "Pool", "the final binary makes one and runs it"),
    ("runtime", "Pool", "the final binary makes one and runs it"),
    ("runtime::Builder", "Pool", "the final binary makes one and runs it"),
    ("runtime::Runtime", "Pool", "the final binary makes one and runs it"),
];

/// Types whose members keep their names, so that the type's replacement speaks for them.
const MEMBERS_FOLLOW: [&str; 5] =
    ["io::Error", "io::ErrorKind", "io::SeekFrom", "runtime::Builder", "runtime::Runtime"];

/// The full path of the replacement for `item`, and a remark, which may be empty.
pub(super) fn replacement(item: &str) -> Option<(String, &'static str)> {
    let item = item.trim_end_matches("::*");
    let owner = item.rsplit_once("::").map(|(owner, _)| owner);
    let listed = owner.filter(|owner| MEMBERS_FOLLOW.contains(owner)).unwrap_or(item);
    let &(_, portable, remark) = REPLACEMENTS.iter().find(|row| row.0 == listed)?;
    Some((crate::api::join("tokaido::portable", portable), remark))
}

/// The rows for methods, as the type and the method's name.
fn methods() -> impl Iterator<Item = (&'static str, &'static str)> {
    static METHODS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
        let split = REPLACEMENTS.iter().filter_map(|row| row.0.rsplit_once("::"));
        split.filter(|(owner, _)| owner.contains("::")).collect()
    });
    METHODS.iter().copied()
}

pub(super) fn replaces_method(name: &str) -> bool {
    methods().any(|(_, method)| method == name)
}

/// The method called `name` of the type that `item` is or belongs to, if it is one that is awaited.
pub(super) fn method_of(item: &str, name: &str) -> Option<String> {
    let within = |owner: &str| {
        item.strip_prefix(owner).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
    };
    // The others are a builder's setters, or are called by their path.
    let awaited = |owner: &str| match owner {
        "fs::OpenOptions" => name == "open",
        "fs::File" => !matches!(name, "create" | "create_new" | "open" | "options"),
        _ => true,
    };
    let (owner, _) =
        methods().find(|&(owner, method)| method == name && within(owner) && awaited(owner))?;
    Some(format!("{owner}::{name}"))
}

#[cfg(test)]
mod tests {
    use super::REPLACEMENTS;
    use crate::api::{API, Support, join};

    #[test]
    fn each_row_replaces_a_real_item_that_needs_std_with_a_real_portable_one() {
        for (item, portable, _) in REPLACEMENTS {
            let portable = join("portable", portable);
            assert!(API.contains(item) && API.contains(&portable), "{item} or {portable} is gone");
            assert_eq!(API.support(item, |_| false), Support::WithStd, "{item}");
            assert_eq!(API.support(&portable, |_| false), Support::Portable, "{portable}");
        }
    }
}
