//! `revert`.

use std::collections::BTreeMap;
use std::fs;

use crate::fixture::{APPLY, Fixture, PATCH, RENAMED, UPSTREAM, manifest};

const RECORD: &str = ".tokaido-migrate.json";

const SPELLINGS: &str = r#"
[dependencies]
tokio = { version = '~1.47', features = [ "rt" ] } # LTS
user = "1"

[dev-dependencies.tokio]
default-features = false # lean
version = "1.40"

[build-dependencies]
tokio = '=1.47.1'

[target.'cfg(unix)'.dependencies]
tokio.version = "1"
tokio.default-features = false
tokio.features = []
"#;

/// Locked to tokio 1.47.1, and to a `slab` that is too old for tokaido.
fn locked(rest: &str) -> Fixture {
    let app = Fixture::new(rest, "");
    app.publish("user", "1.0.0", "[dependencies]\nslab = \"1\"", "")
        .publish("slab", "1.0.0", "", "");
    app.cargo("generate-lockfile");
    app.publish("user", "1.1.0", "[dependencies]\nslab = \"1\"", "")
        .publish("slab", "1.5.0", "", "");
    app.write(
        "../tokaido/Cargo.toml",
        app.read("../tokaido/Cargo.toml") + "[dependencies]\nslab = \"1.5\"",
    );
    app
}

#[test]
fn with_no_edit_in_between_each_byte_comes_back() {
    for runs in [&["--mode rename"][..], &["--mode patch"], &["--guard", "--mode rename"]] {
        let app = locked(SPELLINGS);
        app.write(
            "Cargo.toml",
            format!("\u{feff}{}", app.read("Cargo.toml").trim_end().replace('\n', "\r\n")),
        );
        app.write("Cargo.lock", app.read("Cargo.lock").replace('\n', "\r\n"));
        let before = app.snapshot();
        app.run(&format!("{APPLY} {}", runs[0]))
            .assert(0, &["`slab` moves from 1.0.0 to 1.5.0"])
            .assert_lacks("`user` moves");
        for flags in &runs[1..] {
            app.run(&format!("{APPLY} {flags}")).assert(0, &["Wrote"]);
        }

        let applied = app.snapshot();
        app.run("revert --dry-run")
            .assert(0, &["+version = \"1.47.1\"", "`slab` moves from 1.5.0 to 1.0.0"]);
        assert_eq!(app.snapshot(), applied);
        assert_eq!(app.json("revert")["exact"], true);
        assert_eq!(app.snapshot(), before, "{runs:?}");
        app.run("revert").assert(0, &["Nothing to revert"]);
    }
}

#[test]
fn later_edits_are_kept_and_only_what_is_missing_comes_back() {
    let edit = |text: String| {
        text.replace("[ \"rt\" ]", "[ \"rt\", \"full\" ]")
            .replace("user = \"1\"\n", "user = \"1\"\nextra = \"1\"\n")
    };
    for mode in ["rename", "patch"] {
        let app = locked(SPELLINGS);
        let before = app.read("Cargo.toml");
        app.publish("extra", "1.0.0", "", "").run(&format!("{APPLY} --mode {mode}")).assert(0, &[]);
        app.write("Cargo.toml", edit(app.read("Cargo.toml"))).cargo("update user --precise 1.1.0");

        app.run("revert").assert(0, &["edits made since `apply` are kept"]).assert_lacks("TM308");
        assert_eq!(app.read("Cargo.toml"), edit(before));
        app.cargo("tree --locked");
        let lockfile = app.read("Cargo.lock");
        for (name, version) in
            [("tokio", "1.47.1"), ("slab", "1.5.0"), ("user", "1.1.0"), ("extra", "1.0.0")]
        {
            assert!(
                lockfile.contains(&format!("\"{name}\"\nversion = \"{version}\"")),
                "{mode}: {lockfile}"
            );
        }
        assert!(!lockfile.contains("tokaido") && !app.path(RECORD).exists());
    }
}

#[test]
fn after_an_update_nothing_goes_down_that_need_not_and_each_move_is_listed() {
    let newer = |app: &Fixture, name: &str, rest: &str| {
        app.publish(name, "1.2.0", rest, "").cargo("update");
    };
    // The old tokio would take `user` back with it, so it is tokio that moves.
    let app = locked(&format!("{UPSTREAM}user = \"1\"\n"));
    app.cargo("update tokio --precise 1.47.1");
    app.run(&format!("{APPLY} --mode patch")).assert(0, &["`slab` moves from 1.0.0 to 1.5.0"]);
    newer(&app, "user", "[dependencies]\nslab = \"1\"\ntokio = \"1.55\"");
    assert_eq!(app.json("revert")["moved"], serde_json::json!([]));
    app.cargo("tree --locked");
    for (name, version) in [("tokio", "1.55.0"), ("slab", "1.5.0"), ("user", "1.2.0")] {
        assert!(app.read("Cargo.lock").contains(&format!("\"{name}\"\nversion = \"{version}\"")));
    }

    // Here no release of tokio accepts the newer `slab`.
    let app = Fixture::new("[dependencies]\ntokio = \"1.55\"\nslab = \"1\"\n", "");
    app.publish("slab", "1.0.0", "", "").publish(
        "tokio",
        "1.55.0",
        "[dependencies]\nslab = \"~1.0\"",
        "",
    );
    app.cargo("generate-lockfile");
    app.run(APPLY).assert(0, &[]);
    newer(&app, "slab", "");
    app.run("revert").assert(0, &["Cargo.lock: `slab` moves from 1.2.0 to 1.0.0"]);
    app.cargo("tree --locked");
}

#[test]
fn a_feature_that_only_tokaido_has_is_taken_out() {
    let inherited = "[workspace.dependencies]\ntokio = \"1\"\n\n\
        [dependencies]\ntokio = { workspace = true, features = [ \"rt\" ] }\n";
    for (rest, mode) in [(SPELLINGS, "rename"), (SPELLINGS, "patch"), (inherited, "patch")] {
        let app = locked(rest);
        let before = app.read("Cargo.toml");
        app.run(&format!("{APPLY} --mode {mode}")).assert(0, &[]);
        let edited =
            app.read("Cargo.toml").replace("[ \"rt\" ]", "[ \"watchdog-stacks\", \"rt\" ]");
        assert!(edited.contains("watchdog-stacks"));
        app.write("Cargo.toml", edited);

        app.run("revert").assert(0, &[]);
        assert_eq!(app.read("Cargo.toml"), before, "{mode}");
        app.cargo("tree --locked");
    }
}

#[test]
fn a_later_requirement_and_a_later_patch_stay() {
    let app = locked("[dependencies]\ntokio = \"~1.47\"\nuser = \"1\"\n");
    app.run(&format!("{APPLY} --mode patch")).assert(0, &["widens"]);
    let other = "user.path = \"../registry/user-1.0.0\"\n";
    app.write("Cargo.toml", app.read("Cargo.toml").replace("\"1.47\"", "\"1.50\"") + other);
    app.run("revert").assert(0, &[]);
    let expected =
        format!("[dependencies]\ntokio = \"1.50\"\nuser = \"1\"\n\n[patch.crates-io]\n{other}");
    assert_eq!(app.read("Cargo.toml"), manifest("app", "0.1.0", &expected));
    app.cargo("tree --locked");
}

#[test]
fn a_checkout_with_other_line_endings_goes_back_too() {
    let app = locked(SPELLINGS);
    let files = ["Cargo.toml", "Cargo.lock"];
    let before = files.map(|name| app.read(name).replace('\n', "\r\n"));
    app.run(&format!("{APPLY} --guard")).assert(0, &[]);
    for name in files.into_iter().chain([RECORD]) {
        app.write(name, app.read(name).replace('\n', "\r\n"));
    }
    app.run("revert").assert(0, &[]);
    assert_eq!(files.map(|name| app.read(name)), before);
}

#[test]
fn without_a_record_it_goes_back_to_tokio_1() {
    let lean = "[dependencies.rt]\npackage = \"tokaido\"\npath = \"../tokaido\"\ndefault-features = false\nfeatures = [\"std\"]\n";
    let portable =
        "[dependencies]\ntokaido = { path = \"../tokaido\", features = [\"portable\"] }\n";
    for (switched, expected) in [
        (RENAMED, UPSTREAM),
        (&format!("{UPSTREAM}\n{PATCH}"), UPSTREAM),
        (
            &format!("{UPSTREAM}\n[patch.crates-io.tokio]\npath = \"../tokaido/compat/tokio\"\n"),
            UPSTREAM,
        ),
        (
            lean,
            "[dependencies.rt]\npackage = \"tokio\"\nversion = \"1\"\ndefault-features = false\n",
        ),
        (portable, portable),
    ] {
        let app = Fixture::new(switched, "");
        app.cargo("generate-lockfile");
        app.run("revert")
            .assert(0, &[if switched == expected { "Nothing to revert" } else { "There is no" }]);
        assert_eq!(app.read("Cargo.toml"), manifest("app", "0.1.0", expected));
        app.cargo("tree --locked");
    }
}

#[test]
fn what_an_earlier_switch_left_is_named_and_goes_with_a_second_run() {
    let app = Fixture::new(&format!("{UPSTREAM}\n{PATCH}"), "");
    app.run("apply --guard").assert(0, &["Wrote"]);
    app.run("revert").assert(0, &["TM307", "run `revert` again"]);
    app.run("revert").assert(0, &[]).assert_lacks("TM307");
    assert_eq!(app.read("Cargo.toml"), manifest("app", "0.1.0", UPSTREAM));
}

#[test]
fn vendored_sources_that_have_lost_tokio_are_named() {
    let app = Fixture::new(UPSTREAM, "");
    app.cargo("generate-lockfile");
    let before = app.snapshot();
    app.run(APPLY).assert(0, &[]);
    for version in ["1.47.1", "1.55.0"] {
        fs::remove_dir_all(app.path(&format!("../registry/tokio-{version}"))).unwrap();
    }
    app.run("revert").assert(0, &["TM308", "cargo vendor ../registry"]);
    assert_eq!(app.snapshot(), before);
}

#[test]
fn a_record_that_cannot_be_read_is_an_error_that_loses_nothing() {
    let app = Fixture::new(UPSTREAM, "");
    app.run(APPLY).assert(0, &[]);
    let record = app.read(RECORD);
    app.write(RECORD, record.replace("\"version\": 2", "\"version\": 3")).refuses(
        "revert",
        2,
        &["version 3"],
    );
    app.write(RECORD, &record[..record.len() / 2]).refuses("revert", 2, &[RECORD, "delete it"]);
    app.write(RECORD, record.replace("\"before\"", "\"other\"")).refuses("revert", 2, &["edited"]);
    fs::remove_file(app.path(RECORD)).unwrap();
    app.run("revert").assert(0, &["Reverted"]);
}

/// Users commit the record, so it has to work in every later release. The fixture holds the files of
/// two workspaces, before and after the `apply` of release 0.2.0.
#[test]
fn a_record_of_version_1_is_undone_byte_for_byte_and_after_a_later_apply_too() {
    type Files = BTreeMap<String, String>;
    let cases: BTreeMap<String, BTreeMap<String, Files>> =
        serde_json::from_str(include_str!("switched-by-0.2.0.json")).unwrap();
    for (name, case) in &cases {
        for later in [None, Some("apply"), Some("apply --vendor")] {
            let app = Fixture::empty();
            app.publish("web", "1.0.0", "[dependencies]\ntokio = \"1.56\"", "");
            app.publish("tokio", "1.56.0", "", "");
            for (file, text) in &case["after"] {
                app.write(file, text);
            }
            assert!(app.read(RECORD).contains("\"version\": 1"));
            if let Some(line) = later {
                app.run(line).assert(0, &["Clean"]).assert_lacks("answers to");
                assert!(!app.path("tokaido-stand-in").exists(), "only a pin needs that now");
                app.cargo("check --locked");
            }
            app.run("revert").assert(0, &["Each byte"]);
            let before =
                case["before"].iter().map(|(file, text)| (app.path(file), text.clone().into()));
            assert_eq!(app.snapshot(), before.collect(), "{name} {later:?}");
        }
    }
}
