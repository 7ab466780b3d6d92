//! What git knows of a folder. Where there is no git or no repository, it knows nothing.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::cargo::output;

fn ask(folder: &Path, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-C"]).arg(folder).args(arguments).stdin(Stdio::null());
    // A hook that runs the tool sets these for another repository.
    for variable in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"] {
        command.env_remove(variable);
    }
    Some(output(&mut command).ok()?.trim_end().to_owned())
}

/// Whether `git add` would pass over `name`, a path from `folder`. A folder's name ends in a slash.
pub(crate) fn ignores(folder: &Path, name: &str) -> bool {
    ask(folder, &["check-ignore", "--", name]).is_some()
}

/// Whether a clone of the project at `root` has `folder` too.
pub(crate) fn travels_with(root: &Path, folder: &Path) -> bool {
    let top = root.ancestors().find(|it| it.join(".git").exists());
    let top = top.filter(|_| !ignores(root, "Cargo.toml"));
    let Ok(inside) = folder.strip_prefix(top.unwrap_or(root)) else { return false };
    let Some(top) = top else { return true };
    // A submodule has a file there. A folder is another repository, which git does not look into.
    let is_apart = |it: &Path| it != Path::new("") && top.join(it).join(".git").is_dir();
    !inside.ancestors().any(is_apart) && !ignores(top, &inside.join("Cargo.toml").to_string_lossy())
}

/// The URL and the commit by which another machine gets just what `checkout` holds, if there are any.
pub(crate) fn published(checkout: &Path) -> Option<(String, String)> {
    if !checkout.join(".git").exists() || !ask(checkout, &["status", "--porcelain"])?.is_empty() {
        return None;
    }
    let (commit, remotes) = (ask(checkout, &["rev-parse", "HEAD"])?, ask(checkout, &["remote"])?);
    let mut remotes: Vec<&str> = remotes.lines().collect();
    remotes.sort_by_key(|name| *name != "origin");
    let url = remotes.into_iter().find_map(|name| {
        let branches = format!("refs/remotes/{name}/");
        ask(checkout, &["for-each-ref", "--contains", &commit, &branches])
            .filter(|it| !it.is_empty())?;
        // A rule of this machine may rewrite a whole URL, or spell out a short one.
        let written = ask(checkout, &["config", &format!("remote.{name}.url")]);
        let written = written.filter(|it| it.contains("://"));
        elsewhere(&written.or_else(|| ask(checkout, &["remote", "get-url", name]))?)
    });
    Some((url?, commit))
}

/// The address of a remote as a manifest may hold it, unless it is a place on this machine.
fn elsewhere(remote: &str) -> Option<String> {
    if remote.contains("://") {
        return (!is_local(remote)).then(|| without_secret(remote));
    }
    // Git takes `host:path` for ssh, but not where the host has a slash or is a drive's letter.
    let (host, path) = remote.split_once(':')?;
    (host.len() > 1 && !host.contains(['/', '\\']))
        .then(|| format!("ssh://{host}/{}", path.trim_start_matches('/')))
}

pub(crate) fn is_local(url: &str) -> bool {
    url.starts_with("file:")
}

/// `url` without a password or a token, which must not be committed. ssh needs its user's name.
pub(crate) fn without_secret(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let Some(at) = rest[..rest.find('/').unwrap_or(rest.len())].rfind('@') else {
        return url.to_owned();
    };
    match rest[..at].split(':').next().filter(|_| scheme == "ssh") {
        Some(user) => format!("ssh://{user}{}", &rest[at..]),
        None => format!("{scheme}://{}", &rest[at + 1..]),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_remote_becomes_a_url_that_others_can_use() {
        for (remote, url) in [
            ("https://example.com/a/b.git", Some("https://example.com/a/b.git")),
            ("https://me:secret@example.com/a@b", Some("https://example.com/a@b")),
            ("https://token@example.com/a", Some("https://example.com/a")),
            ("ssh://git:secret@example.com:22/a", Some("ssh://git@example.com:22/a")),
            ("git@example.com:a/b.git", Some("ssh://git@example.com/a/b.git")),
            ("file:///srv/a", None),
            ("/srv/a:b", None),
            ("../a", None),
            ("C:/a", None),
        ] {
            assert_eq!(super::elsewhere(remote).as_deref(), url, "{remote}");
        }
    }
}
