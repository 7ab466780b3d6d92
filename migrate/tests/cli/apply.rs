//! `apply`.

use std::fs;

use crate::fixture::{APPLY, Fixture, Outcome, PATCH, RENAMED, UPSTREAM, manifest};

/// Applies, and checks that cargo accepts the lockfile and that a second run changes nothing.
#[track_caller]
fn apply(app: &Fixture, flags: &str, status: i32) -> Outcome {
    let outcome = app.run(&format!("{APPLY} {flags}"));
    outcome.assert(status, &["Wrote"]);
    app.cargo("metadata --locked --format-version 1");
    let after = app.snapshot();
    app.run(&format!("{APPLY} {flags}")).assert(status, &["Nothing to change"]);
    assert_eq!(app.snapshot(), after);
    outcome
}

fn with_web(rest: &str) -> Fixture {
    let app = Fixture::new(rest, "use tokio::spawn;");
    app.publish("web", "1.0.0", UPSTREAM, "");
    app
}

#[test]
fn it_renames_in_every_table_and_keeps_the_rest_byte_for_byte() {
    let before = r#"
[dependencies]
# The runtime.
tokio = { version = "1", features = [ "rt" ] } # keep

[dev-dependencies.tokio]
default-features = false # lean
version = "1.40"

[build-dependencies]
tokio = '1'

[target.'cfg(unix)'.dependencies]
tokio.version = "1"
tokio.features = ["full"]
"#;
    let after = r#"
[dependencies]
# The runtime.
tokio = { package = "tokaido", path = "../tokaido", features = [ "rt" ] } # keep

[dev-dependencies.tokio]
default-features = false # lean
features = ["std"]
package = "tokaido"
path = "../tokaido"

[build-dependencies]
tokio = { package = "tokaido", path = "../tokaido" }

[target.'cfg(unix)'.dependencies]
tokio.package = "tokaido"
tokio.path = "../tokaido"
tokio.features = ["full"]
"#;
    let saved = |rest| format!("\u{feff}{}", manifest("app", "0.1.0", rest).replace('\n', "\r\n"));
    let app = Fixture::new("", "use tokio::spawn;");
    app.write("Cargo.toml", saved(before)).cargo("generate-lockfile");
    app.write("Cargo.lock", app.read("Cargo.lock").replace('\n', "\r\n"));
    let uses = app.json("scan")["uses"].clone();
    app.run("scan").assert(1, &[]);

    apply(&app, "", 0).assert(0, &["TM303", "Clean"]);
    assert_eq!(app.read("Cargo.toml"), saved(after));
    let lockfile = app.read("Cargo.lock");
    assert!(!lockfile.contains("\"tokio\"") && !lockfile.replace("\r\n", "").contains('\n'));
    app.run("scan").assert(0, &[]);
    assert_eq!(app.json("scan")["uses"], uses);
}

#[test]
fn it_renames_a_shared_entry_once_and_writes_paths_from_each_manifest() {
    let app = Fixture::empty();
    app.write(
        "Cargo.toml",
        "[workspace]\nmembers = [\"a\", \"b\"]\n[workspace.dependencies]\ntokio = \"1\"\n",
    );
    let inherits = "[dependencies]\ntokio = { workspace = true, features = [\"rt\"] }\n";
    app.package("a", "a", inherits, "").package(
        "b",
        "b",
        &format!("publish = false\n{UPSTREAM}"),
        "",
    );
    apply(&app, "-p a", 0).assert(0, &["`a` can be published"]);
    assert!(
        app.read("Cargo.toml")
            .ends_with("tokio = { package = \"tokaido\", path = \"../tokaido\" }\n")
    );
    assert!(
        app.read("a/Cargo.toml").ends_with(inherits)
            && app.read("b/Cargo.toml").ends_with(UPSTREAM)
    );

    apply(&app, "", 0).assert_lacks("can be published");
    assert!(app.read("b/Cargo.toml").contains("path = \"../../tokaido\""));
}

#[test]
fn it_patches_when_any_normal_or_dev_dependency_brings_upstream_in() {
    for (rest, mode) in [
        ("web = \"1\"", "patch"),
        ("web = { version = \"1\", optional = true }", "patch"),
        ("[dev-dependencies]\nweb = \"1\"", "patch"),
        ("[target.'cfg(target_os = \"wasi\")'.dependencies]\nweb = \"1\"", "patch"),
        ("[build-dependencies]\nweb = \"1\"", "rename"),
        ("[build-dependencies]\nweb = \"1\"\ntokio = \"1\"", "patch"),
    ] {
        let app = with_web(&format!("{UPSTREAM}{rest}\n"));
        assert_eq!(app.json(&format!("{APPLY} --dry-run"))["mode"], mode, "{rest}");
    }
}

#[test]
fn it_patches_where_a_package_also_names_tokaido() {
    let rest = "[dependencies]\ntokio = { version = \"1\", optional = true }\n\
        tokaido = { path = \"../tokaido\", optional = true }\n[lib]\ndoctest = false";
    let app = Fixture::new(rest, "#[test] fn both() { tokio::spawn(); tokaido::spawn(); }");
    app.run("try --all-features").assert(0, &["Clean"]);
    app.refuses("apply --mode rename", 1, &["TM301", "under two names"]);
    assert_eq!(app.json("apply")["mode"], "patch");
    app.cargo("check --locked --all-features --tests");
}

#[test]
fn it_patches_when_a_rename_would_give_another_member_both_runtimes() {
    let inherits = "[dependencies]\ntokio.workspace = true\n";
    for (rest, mode) in [
        ("tokio.workspace = true\nweb = \"1\"", "patch"),
        ("a.path = \"../a\"\ntokio = \"1\"", "patch"),
        ("web = \"1\"", "rename"),
    ] {
        let app = with_web("");
        let root = "[workspace]\nmembers = [\"a\", \"b\"]\ndependencies.tokio = \"1\"\n";
        app.write("Cargo.toml", root).package("a", "a", inherits, "");
        app.package("b", "b", &format!("[dependencies]\n{rest}\n"), "");
        assert_eq!(app.json(&format!("{APPLY} -p a --dry-run"))["mode"], mode, "{rest}");
    }
}

#[cfg(unix)]
#[test]
fn a_project_behind_a_link_gets_a_path_that_works_from_its_real_folder() {
    for argument in ["../link", "../link/Cargo.toml"] {
        let app = Fixture::new("", "");
        app.package("../far/away", "away", UPSTREAM, "");
        std::os::unix::fs::symlink("far/away", app.path("../link")).unwrap();
        app.run(&format!("{APPLY} {argument}")).assert(0, &["Wrote"]);
        app.cargo("tree --locked --manifest-path ../far/away/Cargo.toml");
    }
}

#[test]
fn a_patch_widens_own_requirements_and_unlocks_tokio_alone() {
    let app = with_web("[dependencies]\ntokio = \"~1.47\" # LTS\nweb = \"1\"\n");
    app.cargo("generate-lockfile");
    app.publish("web", "1.1.0", UPSTREAM, "");
    apply(&app, "", 0).assert(0, &["app v0.1.0 -> web v1.0.0 -> tokio", "TM302", "Clean"]);
    let expected = format!("[dependencies]\ntokio = \"1.47\" # LTS\nweb = \"1\"\n\n{PATCH}");
    assert_eq!(app.read("Cargo.toml"), manifest("app", "0.1.0", &expected));
    assert!(app.read("Cargo.lock").contains("name = \"web\"\nversion = \"1.0.0\""));
    app.run("scan").assert(0, &[]);
}

#[cfg(unix)]
#[test]
fn a_locked_version_that_is_too_old_for_tokaido_moves_and_no_other_does() {
    for mode in ["rename", "patch"] {
        let app = Fixture::new("[dependencies]\ntokio = \"~1.47\"\nuser = \"1\"\n", "");
        app.publish("user", "1.0.0", "[dependencies]\nslab = \"1\"", "")
            .publish("slab", "1.0.0", "", "");
        app.cargo("generate-lockfile");
        app.publish("user", "1.1.0", "", "").publish("slab", "1.5.0", "", "");
        app.write(
            "../tokaido/Cargo.toml",
            app.read("../tokaido/Cargo.toml") + "[dependencies]\nslab = \"1.5\"",
        );
        let url = app.commit_tokaido();
        app.run_with_git(&format!("apply --git {url} --mode {mode}")).assert(0, &["Clean"]);
        let lockfile = app.read("Cargo.lock");
        for locked in ["\"slab\"\nversion = \"1.5.0\"", "\"user\"\nversion = \"1.0.0\""] {
            assert!(lockfile.contains(locked), "{mode}: {lockfile}");
        }
    }
}

#[test]
fn it_mends_a_lockfile_that_keeps_the_patch_out() {
    let app = Fixture::new("[dependencies]\ntokio = \"=1.47.1\"\n", "");
    app.cargo("generate-lockfile");
    app.package(".", "app", &format!("{UPSTREAM}{PATCH}"), "");
    apply(&app, "", 0).assert(0, &["Wrote `Cargo.lock`."]);
}

#[test]
fn the_mode_can_be_forced_and_changed() {
    let app = with_web(&format!("{UPSTREAM}web = \"1\"\n"));
    apply(&app, "--mode rename", 1).assert(1, &["TM201", "web v1.0.0 -> tokio"]);
    app.run("apply").assert(0, &["Wrote"]);
    assert!(app.read("Cargo.toml").ends_with(&format!("{RENAMED}web = \"1\"\n\n{PATCH}")));

    let app = Fixture::new(UPSTREAM, "");
    apply(&app, "--mode patch", 0);
    app.run(APPLY).assert(0, &["Nothing to change"]);
    apply(&app, "--mode rename", 0);
    assert!(!app.read("Cargo.toml").contains("compat"));
}

#[test]
fn what_it_cannot_swap_is_named_and_nothing_changes() {
    let fork = "[patch.crates-io]\ntokio.path = \"../registry/tokio-1.55.0\"";
    for (rest, status, said) in [
        (format!("{UPSTREAM}ancient = \"1\""), 1, "`ancient` v1.0.0 requires tokio `^0.2`"),
        ("[dependencies]\ntokio = \"0.2\"".to_owned(), 1, "requires tokio `0.2`"),
        (format!("{UPSTREAM}web = \"1\"\n{fork}"), 2, "already patches tokio"),
        (format!("{UPSTREAM}absent = \"1\""), 2, "absent"),
    ] {
        let app = with_web(&rest);
        app.publish("ancient", "1.0.0", "[dependencies]\ntokio = \"0.2\"", "");
        let before = app.snapshot();
        app.run(APPLY).assert(status, &[said]);
        assert_eq!(app.snapshot(), before);
    }
    Fixture::new(UPSTREAM, "").run("apply --path .").assert(2, &["not tokaido's repository"]);
}

#[test]
fn a_workspace_without_tokio_is_left_alone() {
    let app = Fixture::new("", "");
    let before = app.snapshot();
    for flags in ["", "--mode patch"] {
        app.run(&format!("{APPLY} {flags}")).assert(0, &["Nothing to change"]);
    }
    assert_eq!(app.snapshot(), before);
}

#[test]
fn a_dry_run_prints_the_diff_and_writes_nothing() {
    let app = Fixture::new(UPSTREAM, "");
    let before = app.snapshot();
    app.run(&format!("{APPLY} --dry-run")).assert(
        0,
        &[
            "--- a/Cargo.toml\n+++ b/Cargo.toml\n",
            "-tokio = \"1\"\n+tokio = { package = \"tokaido\", path = \"../tokaido\" }\n",
            "--- /dev/null\n+++ b/Cargo.lock\n",
        ],
    );
    assert_eq!(app.snapshot(), before);
}

#[test]
fn one_file_that_cannot_be_written_leaves_all_as_they_were() {
    let app = Fixture::new(&format!("{UPSTREAM}[workspace]\nmembers = [\"b\"]"), "");
    app.package("b", "b", UPSTREAM, "");
    let mut permissions = fs::metadata(app.path("b/Cargo.toml")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(app.path("b/Cargo.toml"), permissions).unwrap();
    let before = app.snapshot();
    app.run(APPLY).assert(2, &["read-only", "no file was changed"]);
    assert_eq!(app.snapshot(), before);
}

#[cfg(unix)]
#[test]
fn a_linked_manifest_stays_a_link_and_keeps_its_mode_and_owner() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
    let app = Fixture::new(UPSTREAM, "");
    fs::rename(app.path("Cargo.toml"), app.path("real.toml")).unwrap();
    fs::set_permissions(app.path("real.toml"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.toml", app.path("Cargo.toml")).unwrap();
    // Only root can give a file away.
    let _ = chown(app.path("real.toml"), Some(1234), Some(1234));
    let owner = || fs::metadata(app.path("real.toml")).map(|it| (it.uid(), it.gid())).unwrap();
    let before = owner();
    apply(&app, "", 0);
    assert_eq!(owner(), before);
    assert!(app.path("Cargo.toml").is_symlink() && app.read("real.toml").ends_with(RENAMED));
    assert_eq!(fs::metadata(app.path("real.toml")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn git_serves_the_rename_and_the_patch_from_one_copy() {
    let app = with_web(&format!("{UPSTREAM}web = \"1\"\n"));
    let url = app.commit_tokaido();
    apply(&app, "--mode rename", 1);
    app.run_with_git(&format!("apply --git {url}")).assert(0, &["moves to `file:", "Clean"]);
    let (manifest, rev) = (app.read("Cargo.toml"), app.git("../tokaido", "rev-parse HEAD"));
    assert!(
        manifest.contains(&format!(
            "tokio = {{ package = \"tokaido\", git = \"{url}\", rev = \"{rev}\" }}"
        )),
        "{manifest}"
    );
    assert!(manifest.ends_with(&format!(
        "[patch.crates-io]\ntokio = {{ git = \"{url}\", rev = \"{rev}\" }}\n"
    )));
    app.run_with_git(&format!("apply --git {url}")).assert(0, &["Nothing to change"]);
    app.run("scan").assert(0, &[]);
}
