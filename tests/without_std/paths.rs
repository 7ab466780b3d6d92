//! `fs::Path`, beside std's on Unix.

#![cfg(unix)]

use std::collections::HashSet;

use tokaido::fs::{OsStr, Path, PathBuf};

/// Every text of up to `length` of the characters that mean something in a path.
fn texts(length: usize) -> Vec<String> {
    if length == 0 {
        return vec![String::new()];
    }
    let longer = |text: String| ['/', '.', 'é'].map(|last| format!("{text}{last}"));
    texts(length - 1).into_iter().flat_map(longer).chain([String::new()]).collect()
}

/// Evaluates `$body` with `$path` as ours and as std's.
macro_rules! assert_alike {
    ($path:ident, $about:expr, $body:expr) => {{
        let ours = {
            use tokaido::fs::Path as $path;
            format!("{:?}", $body)
        };
        use std::path::Path as $path;
        assert_eq!(ours, format!("{:?}", $body), "{:?}", $about);
    }};
}

#[test]
fn a_path_is_taken_apart_as_std_does() {
    for text in texts(6) {
        assert_alike!(P, text, {
            let path = P::new(&text);
            let mut renamed = path.to_path_buf();
            let changed = renamed.set_extension("log");
            let name = (path.file_name(), path.file_stem(), path.extension());
            (path.parent(), name, path.is_absolute(), renamed, changed, path.with_file_name("x"))
        });
    }
}

#[test]
fn paths_are_joined_and_compared_as_std_does() {
    for left in texts(4) {
        for right in texts(3) {
            assert_alike!(P, (&left, &right), {
                let (left, right) = (P::new(&left), P::new(&right));
                let within = (left.starts_with(right), left.ends_with(right));
                (left.join(right), left == right, left.cmp(right), within)
            });
        }
    }
}

#[test]
fn the_everyday_conversions_are_there() {
    let mut path = PathBuf::from(String::from("logs//1.tmp"));
    assert!(path.extension().is_some_and(|extension| extension == "tmp"));
    assert_eq!(path.file_stem().and_then(OsStr::to_str), Some("1"));
    assert_eq!(path.with_extension("").display().to_string(), "logs//1");
    assert!(HashSet::from([path.clone()]).contains(Path::new("logs/1.tmp/")));
    assert!(path.pop() && path == Path::new("logs") && path.into_os_string() == "logs");
}
