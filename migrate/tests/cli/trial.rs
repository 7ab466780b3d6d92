//! `try`. In the miniatures, `tokio::spawn()` returns the name of the engine.

use serde_json::{Value, json};

use crate::fixture::{APPLY, Fixture, UPSTREAM};

const TRY: &str = "try --path ../tokaido";

/// One line for each difference.
fn differences(report: &Value) -> Vec<String> {
    let each = report["differences"].as_array().unwrap().iter();
    let keys = ["kind", "test", "verdict", "strict_cures"];
    each.map(|found| keys.map(|key| found[key].to_string().replace('"', "")).join(" ")).collect()
}

#[test]
fn it_sorts_the_tests_that_differ_and_says_whether_strict_mode_cures_them() {
    let library = r#"
        /// ```
        /// assert_eq!(app::engine(), "tokio");
        /// ```
        pub fn engine() -> &'static str { tokio::spawn() }
        #[test] fn same() { std::fs::write("left-behind", "").unwrap() }
        #[test] fn broken() { panic!() }
        #[test] #[ignore] fn slow() {}
        #[test] fn worse() { assert_eq!(engine(), "tokio", "a telling message") }
        #[test] #[should_panic] fn better() { assert_eq!(engine(), "tokio") }
        #[test] fn lax() { assert!(engine() == "tokio" || std::env::var("TOKAIDO_STRICT").is_ok()) }
        #[test] fn once() { assert!(engine() == "tokio" || std::fs::File::create_new("seen").is_err()) }
    "#;
    let app = Fixture::new(UPSTREAM, library);
    let before = app.snapshot();
    let report = app.json(TRY);
    let expected = [
        "doc src/lib.rs - engine (line 2) fails-on-tokaido false",
        "lib lax fails-on-tokaido true",
        "lib worse fails-on-tokaido false",
        "lib once flaky null",
        "lib better fails-on-tokio null",
    ];
    assert_eq!(differences(&report), expected);
    assert_eq!(report["tests"]["tokio"], json!({"passed": 5, "failed": 2, "ignored": 1}));
    assert_eq!(report["differences"][2]["tokaido"], json!(["failed", "failed", "failed"]));

    app.run(&format!("{TRY} -- worse lax")).assert(
        1,
        &[
            "`worse` of `-p app --lib` fails only on tokaido",
            "a telling message",
            "strict mode cures it",
            "2 tests failed",
        ],
    );
    assert_eq!(report["failing_on_both"][0]["test"], "broken");
    app.run(&format!("{TRY} -- same once better broken"))
        .assert(0, &["is flaky", "1 test failed on both", "`broken` of `-p app --lib`", "Clean"]);
    app.run(&format!("{TRY} -- broken")).assert(2, &["no test passes on tokio"]);
    assert_eq!(app.snapshot(), before);
}

#[test]
fn the_form_of_the_output_hides_no_failure() {
    let library =
        "#[test] fn same() {} #[test] fn worse() { assert_eq!(tokio::spawn(), \"tokio\") }";
    let app = Fixture::new(&format!("{UPSTREAM}[lib]\ndoctest = false"), library);
    for arguments in ["-q", "--format terse", "--format=terse --color always"] {
        app.run(&format!("{TRY} -- {arguments}"))
            .assert(1, &["`worse` of `-p app --lib` fails only on tokaido"]);
    }
}

#[test]
fn a_failure_of_a_test_that_tokio_never_ran_is_a_finding() {
    let app = Fixture::new(
        &format!("{UPSTREAM}[lib]\ndoctest = false"),
        "#[test] fn same() {} tokio::more!();",
    );
    app.publish("tokio", "1.55.0", "", "#[macro_export] macro_rules! more { () => {} }");
    let more = "#[macro_export] macro_rules! more { () => { #[test] fn extra() { panic!() } } }";
    app.write("../tokaido/src/lib.rs", more).run(TRY).assert(1, &["`extra` of"]);
}

#[test]
fn a_crash_a_hang_and_a_harness_of_its_own_hide_no_other_test() {
    let app = Fixture::new(
        &format!("{UPSTREAM}[[test]]\nname = \"own\"\nharness = false\n[lib]\ndoctest = false"),
        "",
    );
    let tests = |fault: &str| {
        format!(
            "#[test] fn a() {{ if tokio::spawn() != \"tokio\" {{ {fault} }} }} #[test] fn b() {{}}"
        )
    };
    app.write("tests/crash.rs", tests("std::process::abort()"));
    app.write(
        "tests/hang.rs",
        tests("while std::env::var(\"TOKAIDO_STRICT\").is_err() { std::thread::park() }"),
    );
    app.write("tests/own.rs", "fn main() { assert_eq!(tokio::spawn(), \"tokio\") }");
    let report = app.json(&format!("{TRY} --timeout 4"));
    let expected = [
        "test a fails-on-tokaido false",
        "test a fails-on-tokaido true",
        "test null fails-on-tokaido false",
    ];
    assert_eq!(differences(&report), expected);
    assert!(report["differences"][1]["output"].as_str().unwrap().contains("hung"));
    assert_eq!(report["tests"]["tokaido"], json!({"passed": 2, "failed": 3, "ignored": 0}));
}

#[test]
fn it_compares_the_same_two_before_and_after_the_switch() {
    let app = Fixture::new("[dependencies]\nweb = \"1\"\n[features]\nx = []", "");
    app.publish("web", "1.0.0", "[dependencies]\ntokio = \"~1.47\"", "pub use tokio::spawn;");
    app.write(
        "src/lib.rs",
        "#[cfg(feature = \"x\")] #[test] fn t() { assert_eq!(web::spawn(), \"tokio\") }",
    );
    app.run(TRY).assert(0, &["no test ran", "The lockfile has tokio 1.47.1"]);
    for _ in 0..2 {
        let before = app.snapshot();
        assert_eq!(
            differences(&app.json(&format!("{TRY} -F x"))),
            ["lib t fails-on-tokaido false"]
        );
        assert_eq!(app.snapshot(), before);
        app.run(&format!("{APPLY} --guard")).assert(0, &[]);
    }
}

#[test]
fn a_build_that_fails_is_a_finding_only_on_tokaido() {
    let app = Fixture::new(UPSTREAM, "pub use tokio::spawn;");
    app.write("../tokaido/src/lib.rs", "");
    app.run(TRY).assert(1, &["TM404", "unresolved import `tokio::spawn`"]);
    app.write("src/lib.rs", "broken").run(TRY).assert(2, &["does not build on tokio"]);
    Fixture::new("", "").run(TRY).assert(2, &["does not use tokio"]);
}

#[cfg(unix)]
#[test]
fn a_test_reads_what_lies_around_the_workspace_and_changes_none_of_it() {
    use std::os::unix::fs::symlink;
    let library = r#"#[test] fn t() {
        b::f();
        let top = concat!(env!("TOP"), "/data");
        for path in ["../NOTES", "../ignored/file", "absolute", "relative", "away/file", top] {
            assert!(std::fs::read(path).is_ok(), "{path}");
            std::fs::write(path, "new").unwrap();
        }
        std::fs::write("../.git/hook", "new").unwrap();
        let author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        for line in ["cat-file -e HEAD:NOTES", "commit --no-gpg-sign -am more", "tag made"] {
            let mut git = std::process::Command::new("git");
            assert!(git.args(author).args(line.split(' ')).status().unwrap().success(), "{line}");
        }
    }"#;
    let (app, away) = (Fixture::empty(), Fixture::empty());
    let rest = format!("{UPSTREAM}b.path = \"b\"\n[workspace]\n[lib]\ndoctest = false");
    app.package("../repo/app", "app", &rest, library);
    app.package("../repo/far", "b", UPSTREAM, "pub fn f() {}");
    app.write("../repo/NOTES", "old").write("../repo/app/data", "old").write("unused", "");
    app.write("../repo/.gitignore", "ignored");
    app.write("../repo/app/.cargo/config.toml", "env.TOP = { value = '', relative = true }");
    away.write("file", "old");
    for (target, link) in [
        ("../far".into(), "b"),
        ("../NOTES".into(), "relative"),
        (app.path("../repo/app/data"), "absolute"),
        (away.path(""), "away"),
    ] {
        symlink(target, app.path("../repo/app").join(link)).unwrap();
    }
    app.commit("../repo");
    app.git("../repo", "worktree add ../linked");
    for tree in ["repo", "linked"] {
        app.write(&format!("../{tree}/ignored/file"), "old");
        let before = app.snapshot_of("../");
        app.run(&format!("{TRY} ../{tree}/app")).assert(0, &["Clean"]).assert_lacks("both");
        assert_eq!(app.snapshot_of("../"), before, "{tree}");
    }
}

/// A `cargo` on the `PATH` plays rustup, and notes the toolchain that it is told to take.
#[cfg(unix)]
#[test]
fn the_projects_toolchain_wins_over_the_one_that_started_the_tool_unless_the_user_named_that() {
    use std::os::unix::fs::PermissionsExt;
    let app = Fixture::new(&format!("{UPSTREAM}[lib]\ndoctest = false"), "#[test] fn t() {}");
    let (cargo, path) = (app.path("../bin/cargo"), std::env::var("PATH").unwrap());
    let real = std::env::var("RUSTUP_TOOLCHAIN").unwrap_or_default();
    let proxy = format!(
        "#!/bin/sh\necho \"$1 ${{RUSTUP_TOOLCHAIN:-own}}\" >> '{}'\nRUSTUP_TOOLCHAIN='{real}' exec '{}' \"$@\"",
        app.path("../log").display(),
        env!("CARGO")
    );
    app.write("../bin/cargo", proxy).write("rust-toolchain.toml", "toolchain.channel = 'own'");
    std::fs::set_permissions(&cargo, std::fs::Permissions::from_mode(0o755)).unwrap();
    for (source, expected) in [("default", "own"), ("cli", "starter")] {
        let mut command =
            app.write("../log", "").command(env!("CARGO_BIN_EXE_tokaido-migrate"), TRY);
        command.env("PATH", format!("{}:{path}", app.path("../bin").display()));
        command.env("CARGO", &cargo).env("RUST_RECURSION_COUNT", "1");
        command.env("RUSTUP_TOOLCHAIN", "starter").env("RUSTUP_TOOLCHAIN_SOURCE", source);
        crate::fixture::Outcome::of(&mut command).assert(0, &["Clean"]);
        let log = app.read("../log");
        assert!(log.contains("test ") && log.lines().all(|it| it.ends_with(expected)), "{log}");
    }
}

#[test]
fn the_target_folder_may_lie_inside_another_workspace() {
    let app = Fixture::new(UPSTREAM, "#[test] fn passes() {}");
    let other = tempfile::tempdir().unwrap();
    std::fs::write(other.path().join("Cargo.toml"), "[workspace]\n").unwrap();
    let target = other.path().join("shared");
    let mut command = app.command(env!("CARGO_BIN_EXE_tokaido-migrate"), TRY);
    let outcome = crate::fixture::Outcome::of(command.env("CARGO_TARGET_DIR", &target));
    outcome.assert(0, &[]).assert_lacks("no test ran");
    assert!(target.join("tokaido-migrate").is_dir());
}
