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
    app.run(&format!("{TRY} -- same once better broken")).assert(0, &["is flaky", "Clean"]);
    app.run(&format!("{TRY} -- broken")).assert(2, &["no test passes on tokio"]);
    assert_eq!(app.snapshot(), before);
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
fn links_and_files_above_the_workspace_serve_and_are_not_written_through() {
    use std::os::unix::fs::symlink;
    let library = "#[test] fn t() { assert_eq!(include_str!(\"../../NOTES\"), \"n\"); \
        std::fs::write(\"absolute\", \"new\").unwrap(); b::f() }";
    let app = Fixture::new(&format!("{UPSTREAM}b.path = \"b\"\n[workspace]"), library);
    app.write("../NOTES", "n").write("../.git/HEAD", "").write("data", "old");
    app.package("../far", "b", UPSTREAM, "pub fn f() {}");
    symlink("../far", app.path("b")).unwrap();
    symlink(app.path("data"), app.path("absolute")).unwrap();
    let before = app.snapshot();
    app.run(TRY).assert(0, &["Clean"]);
    assert_eq!(app.snapshot(), before);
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
