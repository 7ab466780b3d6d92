//! Builds the programs in `fixtures/`, and compares what the compiler says with what they expect.
//!
//! A line that ends in `//~ text` must get a diagnostic that contains the text. Any other
//! diagnostic, even a warning, fails the test.

use std::fs;
use std::path::Path;
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The manifest line that renames tokaido to `tokio`.
fn renamed(features: &str) -> String {
    let source = format!("package = \"tokaido\", path = {ROOT:?}");
    format!("tokio = {{ {source}, default-features = false, features = {features} }}")
}

fn check(fixture: &str, edition: &str, dependency: &str) {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("macro-fixtures");
    let name = format!("{fixture}-{edition}");
    let project = scratch.join(&name);
    let source = Path::new(ROOT).join(format!("tests/macros/fixtures/{fixture}.rs"));
    let source = fs::read_to_string(source).unwrap();
    let manifest = format!(
        "[workspace]\n[package]\nname = \"{name}\"\nedition = \"{edition}\"\n\
         [lib]\npath = \"lib.rs\"\n[dependencies]\n{dependency}\n"
    );
    fs::create_dir_all(&project).unwrap();
    fs::write(project.join("Cargo.toml"), manifest).unwrap();
    fs::write(project.join("lib.rs"), &source).unwrap();
    fs::copy(Path::new(ROOT).join("Cargo.lock"), project.join("Cargo.lock")).unwrap();

    let output = Command::new(env!("CARGO"))
        .args(["check", "--offline", "--profile=test", "--color=never", "--message-format=short"])
        .env("CARGO_TARGET_DIR", scratch.join("target"))
        .current_dir(&project)
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stderr);

    let mut unexpected: Vec<&str> = report.lines().filter(|l| l.starts_with("lib.rs:")).collect();
    for (index, line) in source.lines().enumerate() {
        let Some((_, text)) = line.split_once("//~ ") else { continue };
        let place = format!("lib.rs:{}:", index + 1);
        let found = unexpected.iter().position(|l| l.starts_with(&place) && l.contains(text));
        unexpected.remove(found.unwrap_or_else(|| panic!("no `{text}` at {place}\n{report}")));
    }
    assert!(unexpected.is_empty(), "unexpected: {unexpected:#?}\n{report}");
    assert_eq!(output.status.success(), !source.contains("//~ "), "{report}");
}

#[test]
fn misuse_is_reported_once_where_it_is_written() {
    check("misuse", "2021", &renamed(r#"["macros", "rt-multi-thread"]"#));
}

#[test]
fn what_would_be_unsound_does_not_compile() {
    check("bounds", "2024", &renamed(r#"["full", "portable"]"#));
}

#[test]
fn the_attributes_name_the_feature_that_they_lack() {
    check("without_pool", "2021", &renamed(r#"["macros", "rt"]"#));
    check("without_runtime", "2021", &renamed(r#"["macros"]"#));
}

#[test]
fn the_macros_trip_no_lint_in_any_edition_through_the_stand_in() {
    let stand_in = Path::new(ROOT).join("compat/tokio");
    let stand_in = format!("tokio = {{ path = {stand_in:?}, features = [\"macros\", \"rt\"] }}");
    for edition in ["2018", "2021", "2024"] {
        check("strict_lints", edition, &stand_in);
    }
    check("old_edition", "2015", &stand_in);
}

#[test]
fn the_combinators_need_no_std() {
    check("no_std", "2024", &renamed(r#"["portable"]"#));
}
