//! `audit`.

use crate::fixture::{Fixture, PATCH, RENAMED, UPSTREAM};

#[test]
fn it_prints_each_chain_and_the_fix() {
    let app = Fixture::new(&format!("{RENAMED}web = \"1\"\n"), "");
    app.publish("web", "1.0.0", "[dependencies]\ntokio = \"1\"\nhttp = \"1\"", "")
        .publish("http", "1.0.0", UPSTREAM, "");
    let expected = "\
error[TM201]: `app` links upstream tokio
 --> Cargo.toml:7:1
  |
7 | web = \"1\"
  | ^^^
  |
  = note: app v0.1.0 -> web v1.0.0 -> tokio v1.55.0
  = note: app v0.1.0 -> web v1.0.0 -> http v1.0.0 -> tokio v1.55.0
  = help: run `tokaido-migrate apply`: tokio comes in through `http`, `web`, so it takes a rename there or a patch in `[patch.crates-io]`

`app` links upstream tokio.
1 finding.
";
    assert_eq!(app.run("audit").assert(1, &[]).stdout, expected);
    assert_eq!(app.json("audit")["packages"][0]["linked"][0][1]["name"], "web");
}

#[test]
fn no_tokio_the_rename_and_the_stand_in_are_clean_with_or_without_a_lockfile() {
    for manifest in [String::new(), RENAMED.to_owned(), format!("{UPSTREAM}{PATCH}")] {
        let app = Fixture::new(&manifest, "");
        for _ in 0..2 {
            let before = app.snapshot();
            app.run("audit").assert(0, &["Clean"]);
            assert_eq!(app.snapshot(), before);
            app.cargo("generate-lockfile");
        }
    }
}

#[test]
fn a_stale_lockfile_is_left_as_it_was() {
    let app = Fixture::new("", "");
    app.cargo("generate-lockfile");
    let before = app.package(".", "app", UPSTREAM, "").snapshot();
    app.run("audit").assert(1, &["TM201"]);
    assert_eq!(app.snapshot(), before);
}

#[test]
fn a_local_fork_of_tokio_is_upstream() {
    let app = Fixture::new("[dependencies]\ntokio.path = \"../registry/tokio-1.55.0\"", "");
    app.run("audit").assert(1, &["TM201"]);
}

#[test]
fn build_scripts_and_proc_macros_link_nothing() {
    let app =
        Fixture::new("[dependencies]\nderive = \"1\"\n[build-dependencies]\ntokio = \"1\"", "");
    app.publish("derive", "1.0.0", &format!("[lib]\nproc-macro = true\n{UPSTREAM}"), "");
    app.run("audit").assert(0, &[]).assert_lacks("TM20");
}

#[test]
fn chains_for_tests_or_under_a_feature_are_listed_apart() {
    let manifest = "[dependencies]\nweb = \"1\"\n[dev-dependencies]\ntokio = \"1\"\n\
        [features]\nserve = [\"web/rt\"]\nall = [\"serve\"]\nother = [\"web/other\"]\n";
    let app = Fixture::new(manifest, "");
    let web = "[dependencies]\ntokio = { version = \"1\", optional = true }\n[features]\nrt = [\"dep:tokio\"]\nother = []";
    app.publish("web", "1.0.0", web, "");
    app.run("audit")
        .assert(0, &["web v1.0.0 -> tokio v1.55.0, with `all`, `serve`\n", "the tests of `app`"]);
    let verdict = &app.json("audit")["packages"][0];
    let counts =
        ["linked", "feature_only", "test_only"].map(|key| verdict[key].as_array().unwrap().len());
    assert_eq!(counts, [0, 1, 1]);
    for flags in ["--features serve", "-F other,app/all", "--all-features", "--features web/rt"] {
        app.run(&format!("audit {flags}")).assert(1, &["TM201"]);
    }
    app.run("audit --features nonesuch").assert(2, &["nonesuch"]);
}

#[test]
fn each_package_and_target_gets_its_own_verdict() {
    let app = Fixture::empty();
    app.write(
        "Cargo.toml",
        "[workspace]\nmembers = [\"*-crate\"]\ndefault-members = [\"a-crate\"]\nresolver = \"2\"",
    );
    let optional = "[dependencies]\ntokio = { version = \"1\", optional = true }\n[features]\ndefault = [\"tokio\"]";
    app.package("a-crate", "a", optional, "");
    app.package(
        "b-crate",
        "b",
        "[dependencies]\na = { path = \"../a-crate\", default-features = false }\n\
        [target.'cfg(target_os = \"wasi\")'.dependencies]\ntokio = \"1\"",
        "",
    );
    app.run("audit").assert(1, &["`a` links", "`b` does not link"]);
    app.run("audit --no-default-features").assert(0, &[]);
    app.run("audit -p b --target wasm32-wasip1 --target x86_64-pc-windows-gnu")
        .assert(1, &["`b` on wasm32-wasip1 links", "`b` on x86_64-pc-windows-gnu does not link"]);
    app.run("audit -p b --target all").assert(1, &[]);
}

#[test]
fn a_package_outside_the_workspace_may_depend_on_a_member() {
    let app = Fixture::new(
        "[dependencies]\nouter.path = \"../other/outer\"\n[workspace]\nmembers = [\"core\"]",
        "",
    );
    app.package("core", "core-lib", UPSTREAM, "");
    app.write("../other/Cargo.toml", "[workspace]\nmembers = [\"outer\"]\n[workspace.dependencies]\ncore-lib.path = \"../app/core\"");
    app.package("../other/outer", "outer", "[dependencies]\ncore-lib.workspace = true", "");
    app.run("audit -p app").assert(1, &["app v0.1.0 -> outer v0.1.0 -> core-lib v0.1.0 -> tokio"]);
}

#[test]
fn a_replacement_outside_the_workspace_is_followed() {
    let rest = "[dependencies]\nweb = \"0.1\"\n[replace]\n\"web:0.1.0\" = { path = \"../web\" }\n";
    let app = Fixture::new(rest, "");
    app.publish("web", "0.1.0", "", "").package("../web", "web", UPSTREAM, "");
    app.run("audit").assert(1, &["app v0.1.0 -> web v0.1.0 -> tokio"]);
}

#[test]
fn an_unused_patch_names_what_is_at_fault() {
    let app = Fixture::new("[dependencies]\ntokio = \"=1.47.1\"\n", "");
    app.cargo("generate-lockfile");
    app.package(".", "app", &format!("{UPSTREAM}{PATCH}"), "");
    app.run("audit")
        .assert(1, &["TM202", "Cargo.lock pins tokio v1.47.1", "cargo update -p tokio"]);

    let app = Fixture::new(&format!("{UPSTREAM}old = \"1\"\n{PATCH}"), "");
    app.publish("old", "1.0.0", "[dependencies]\ntokio = \"~1.47\"", "");
    app.run("audit")
        .assert(1, &["TM202", "`old` v1.0.0 requires tokio `~1.47`"])
        .assert_lacks("pins");

    Fixture::new(&format!("{RENAMED}{PATCH}"), "")
        .run("audit")
        .assert(1, &["TM202", "remove the patch"]);
}

#[test]
fn two_copies_of_tokaido_are_a_finding() {
    let app = Fixture::new(&format!("{RENAMED}lib = \"1\"\n"), "");
    app.publish("lib", "1.0.0", "[dependencies]\ntokaido = \"0.1\"", "")
        .publish("tokaido", "0.1.0", "", "");
    app.run("audit").assert(1, &["TM203", "from a path", "from registry"]);

    let app = Fixture::new(&format!("{RENAMED}lib.path = \"../lib\"\n"), "");
    app.package("../lib", "lib", "[dependencies]\ntokaido.path = \"../copy\"", "")
        .package("../copy", "tokaido", "", "");
    app.run("audit").assert(1, &["TM203", "copy"]);
}

#[test]
fn no_std_names_whoever_turns_std_on() {
    let portable = "[dependencies]\ntokaido = { path = \"../tokaido\", default-features = false, features = [\"portable\"] }\n";
    let app = Fixture::new(
        &format!("{portable}[features]\ndefault = [\"host\"]\nhost = [\"tokaido/rt\"]"),
        "",
    );
    app.run("audit --no-std --no-default-features").assert(0, &[]);
    app.run("audit").assert(0, &[]);
    app.run("audit --no-std").assert(1, &["TM204", "the feature `host` of `app` asks for `rt`"]);

    let app = Fixture::new(&format!("{portable}lib.path = \"../lib\""), "");
    app.package("../lib", "lib", RENAMED, "");
    app.run("audit --no-std")
        .assert(1, &["`lib` asks for `default` (app v0.1.0 -> lib v0.1.0)"])
        .assert_lacks("`app` asks");

    let app = Fixture::new(&format!("{UPSTREAM}{PATCH}"), "");
    app.run("audit --no-std").assert(1, &["the stand-in", "app v0.1.0 -> tokio v1.999.0"]);
}
