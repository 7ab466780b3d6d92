//! Which uses are findings, and how a scan is printed.

use serde_json::json;

use crate::fixture::{Fixture, Outcome, RENAMED, UPSTREAM};

const LIBRARY: &str =
    "use tokio::task;\n#[cfg(feature = \"a\")]\nfn f() {\n\ttokio::fs::read(task::id());\n}\n";

#[test]
fn people_get_diagnostics_then_counts_and_nothing_is_written() {
    let app = Fixture::new(UPSTREAM, LIBRARY);
    let before = app.snapshot();
    let expected = r#"error[TM001]: ungated use of `tokio::task`, `tokio::task::id`
 --> src/lib.rs:1:5
  |
1 | use tokio::task;
  |     ^^^^^^^^^^^
  |
  = help: run `tokaido-migrate apply` to move it to tokaido, or put it behind a feature

note[TM006]: gated use of `tokio::fs::read`
 --> src/lib.rs:4:2
  |
4 |     tokio::fs::read(task::id());
  |     ^^^^^^^^^^^^^^^
  |
  = note: compiled under `feature = "a"`

package      ungated    gated     test
app                1        1        0

API          ungated    gated     test
tokio::fs          0        1        0
tokio::task        1        0        0

2 uses of tokio in 1 file: 1 ungated, 1 gated, 0 in tests.
1 finding. None blocks a switch to tokaido; only a build without tokio needs 1 put behind a feature.
"#;
    assert_eq!(app.run("scan --all").assert(1, &[]).stdout, expected);
    assert_eq!(app.snapshot(), before);
}

#[test]
fn by_default_it_opens_with_the_outlook_and_shows_a_few_uses_of_each_kind() {
    let app = Fixture::new(UPSTREAM, &"use tokio::fs;\n".repeat(230));
    let brief = app.run("scan");
    brief.assert(1, &["227 more of TM001", "230 findings"]);
    assert!(
        brief.stdout.starts_with("This workspace can switch") && brief.stdout.lines().count() < 45
    );
    for (flags, mark) in
        [("--all", "error[TM001]"), ("--format github", "title=TM001"), ("--format json", "TM001")]
    {
        assert_eq!(
            app.run(&format!("scan {flags}")).assert(1, &[]).stdout.matches(mark).count(),
            230
        );
    }

    app.write("src/lib.rs", app.read("src/lib.rs") + "use tokio::nonesuch;");
    let opening = "This workspace cannot switch yet:\n- tokaido lacks `tokio::nonesuch`, in 1 use (TM002)\n\n";
    let closing =
        "231 findings. A switch to tokaido is blocked by 1; only a build without tokio needs 230";
    assert!(app.run("scan").assert(1, &["src/lib.rs:231", closing]).stdout.starts_with(opening));
    Fixture::new("[dependencies]\ntokio = \"0.2\"", "")
        .run("scan")
        .assert(0, &["cannot switch yet", "1.x", "the dependencies block a switch"]);
}

#[test]
fn json_has_the_documented_keys() {
    let report = Fixture::new(UPSTREAM, LIBRARY).json("scan");
    let expected = json!({
        "package": "app", "file": "src/lib.rs", "line": 4, "column": 2,
        "items": ["tokio::fs::read"], "gate": "gated", "cfg": "feature = \"a\"", "origin": "code",
        "supported": true, "portable": true, "accepted": false, "replacements": {},
    });
    assert_eq!(report["uses"][1], expected);
    assert_eq!(report["incomplete"], json!([]));
    assert_eq!(report["diagnostics"][0]["code"], "TM001");
}

#[test]
fn github_gets_annotations_with_paths_from_the_top_of_the_checkout() {
    let app = Fixture::new(UPSTREAM, "#[path = \"a,b.rs\"] mod m;");
    app.write("src/a,b.rs", "use tokio::fs;");
    let mut command = app.command(env!("CARGO_BIN_EXE_tokaido-migrate"), "scan --format github");
    Outcome::of(command.env("GITHUB_WORKSPACE", app.path("../")))
        .assert(1, &["::error file=app/src/a%2Cb.rs,line=1,col=5,title=TM001::ungated use of `tokio::fs`%0Arun"]);
}

#[test]
fn colour_needs_a_terminal_and_yields_to_no_color() {
    let app = Fixture::new(UPSTREAM, LIBRARY);
    app.run("scan").assert_lacks("\x1b");
    let mut command = app.command(env!("CARGO_BIN_EXE_tokaido-migrate"), "scan");
    Outcome::of(command.env("CLICOLOR_FORCE", "1")).assert(1, &["\x1b["]);
    Outcome::of(command.env("NO_COLOR", "1")).assert_lacks("\x1b");
}

#[test]
fn it_runs_as_a_cargo_subcommand() {
    let app = Fixture::new(UPSTREAM, LIBRARY);
    let mut command =
        app.command(env!("CARGO_BIN_EXE_cargo-tokaido-migrate"), "tokaido-migrate scan");
    Outcome::of(&mut command).assert(1, &["TM001"]);
}

#[test]
fn on_tokaido_an_ungated_use_is_a_finding_only_when_denied() {
    let app = Fixture::new(RENAMED, LIBRARY);
    app.run("scan").assert(0, &["note[TM001]", "Clean"]);
    app.run("scan --deny-ungated").assert(1, &["error[TM001]"]);
}

#[test]
fn an_unsupported_use_is_a_finding_wherever_it_is() {
    let supported = "trait Own { fn own(); } fn f() { tokio::time::Duration::from_secs(1); \
        tokio::sync::Notify::default(); tokio::net::TcpStream::own(); tokio::fs::File::poll_read(); }";
    Fixture::new(RENAMED, supported).run("scan").assert(0, &[]);
    for (code, item) in [
        ("#[cfg(test)] use tokio::runtime::Nonesuch;", "runtime::Nonesuch"),
        (
            "use tokio::runtime::Handle; fn f() { Handle::nonesuch(h); }",
            "runtime::Handle::nonesuch",
        ),
    ] {
        let app = Fixture::new(RENAMED, code);
        app.run("scan").assert(1, &["error[TM002]", &format!("does not have `tokio::{item}`")]);
        assert_eq!(app.json("scan")["uses"][0]["supported"], false);
    }
}

#[test]
fn no_std_finds_what_portable_lacks_and_names_the_replacement() {
    let portable = "use tokio::{sync::Mutex, task}; #[cfg(feature = \"std\")] fn f() { task::spawn_blocking(f); tokio::fs::read(p); }";
    Fixture::new(UPSTREAM, portable).run("scan --no-std").assert(0, &["no ungated use needs std"]);

    let files = "use tokio::{fs::File, io::{self, AsyncReadExt, AsyncWriteExt}};\n\
        async fn f() { File::open(p).await?.read_buf(b).await?; f.write_u8(1).await?; io::Error::other(e); }";
    Fixture::new(RENAMED, files).run("scan --no-std").assert(0, &["no ungated use needs std"]);

    let library = "use tokio::net::TcpStream;\nuse tokio::fs::symlink_metadata;\n\
        fn f() { tokio::io::Error::last_os_error(); }";
    let app = Fixture::new(RENAMED, library);
    app.run("scan --no-std").assert(
        1,
        &[
            "error[TM003]",
            "`tokio::net::TcpStream` has no portable replacement",
            "`tokio::fs::symlink_metadata` with `tokaido::fs::metadata`",
            "`tokio::io::Error::last_os_error` has no portable replacement",
            "3 findings",
        ],
    );
    let expected = json!({"tokio::fs::symlink_metadata": "tokaido::fs::metadata"});
    assert_eq!(app.json("scan")["uses"][1]["replacements"], expected);
}

#[test]
fn no_std_finds_each_method_that_a_portable_type_lacks() {
    for (code, method) in [
        ("use tokio::fs::File; async fn f() { file.set_times(t).await?; }", "fs::File::set_times"),
        ("use tokio::fs; fn f() { fs::File::options().mode(0); }", "fs::OpenOptions::mode"),
        ("use tokio::fs::*; fn f() { println!(\"{}\", entry.ino()); }", "fs::DirEntry::ino"),
        ("async fn f() { tokio::fs::metadata(p).await?.modified(); }", "fs::Metadata::modified"),
        (
            "use tokio::sync::mpsc; fn f() { mpsc::channel(1).1.blocking_recv(); }",
            "sync::mpsc::Receiver::blocking_recv` with `tokaido::sync::mpsc::Receiver::recv",
        ),
    ] {
        let app = Fixture::new(RENAMED, code);
        app.run("scan --no-std").assert(1, &[&format!("`tokio::{method}`"), "1 finding"]);
        assert_eq!(app.json("scan")["uses"][0]["portable"], false);
    }
    for code in [
        "use tokio::fs::File; #[cfg(feature = \"std\")] fn f() { file.into_std(); }",
        "use tokio::sync::Notify; fn f() { other.blocking_lock(); settings.mode(); }",
        "use tokio::{portable::Pool, task::LocalSet}; fn f() { pool.block_on(0, set); }",
        "#[cfg(test)] use tokio::fs::OpenOptions; fn f() { settings.mode(); }",
    ] {
        Fixture::new(RENAMED, code).run("scan --no-std").assert(0, &[]);
    }
}

#[test]
fn a_use_is_accepted_by_a_comment_or_by_the_manifest() {
    let library = "use tokio::fs; // tokaido-migrate: allow until the port\nuse tokio::io;\n\
        // tokaido-migrate: allow\nuse tokio::net;\nconst S: &str = \"// tokaido-migrate: allow\"; use tokio::time;";
    let app = Fixture::new(UPSTREAM, library);
    app.run("scan").assert(1, &["lib.rs:2:5", "lib.rs:5:", "2 accepted", "2 findings"]);
    for (table, entry, status) in
        [("package", "src", 0), ("workspace", "app", 0), ("package", "sr", 1)]
    {
        let manifest =
            format!("{UPSTREAM}[{table}.metadata.tokaido-migrate]\nallow = [\"{entry}\"]");
        Fixture::new(&manifest, library).run("scan").assert(status, &[]);
    }
}

#[test]
fn a_path_or_a_name_selects_a_member_and_files_stay_relative_to_the_root() {
    let app = Fixture::empty();
    app.write("Cargo.toml", "[workspace]\nmembers = [\"crates/*\"]\n");
    app.package("crates/a", "a", UPSTREAM, "use tokio::fs;").package(
        "crates/b",
        "b",
        UPSTREAM,
        "use tokio::io;",
    );
    assert_eq!(app.listing("").lines().count(), 2);
    for selection in ["-p b", "crates/b", "crates/b/src", "crates/b/Cargo.toml", "crates/a -p b"] {
        assert_eq!(app.listing(selection), "crates/b/src/lib.rs:1 ungated io");
    }
}
