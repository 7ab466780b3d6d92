//! When `apply` says "Clean", cargo agrees. When it cannot, it says why and changes nothing.

use std::fs;

use crate::fixture::{APPLY, Fixture, Outcome, PATCH, RENAMED, UPSTREAM, manifest};

#[test]
fn tokaido_may_lie_inside_the_workspace() {
    for (members, mode) in [
        ("[\"a\"]", "rename"),
        ("[\"a\"]\nexclude = [\"b\"]", "rename"),
        ("[\".\", \"a\"]", "patch"),
    ] {
        let app = Fixture::new(&format!("[workspace]\nmembers = {members}\n"), "");
        app.package("a", "a", UPSTREAM, "pub use tokio::spawn;");
        app.write(
            "../tokaido/Cargo.toml",
            app.read("../tokaido/Cargo.toml") + "[workspace]\nmembers = [\"compat/*\"]\n",
        );
        fs::create_dir(app.path("third_party")).unwrap();
        fs::rename(app.path("../tokaido"), app.path("third_party/tokaido")).unwrap();
        let before = app.read("Cargo.toml");

        assert_eq!(app.json("apply --path third_party/tokaido --dry-run")["mode"], mode);
        app.run("apply --path third_party/tokaido").assert(0, &["Clean"]).assert_lacks("TM305");
        app.cargo("check --locked --workspace");
        app.write("Cargo.toml", format!("# Later.\n{}", app.read("Cargo.toml")));
        app.run("revert").assert(0, &[]);
        assert_eq!(app.read("Cargo.toml"), format!("# Later.\n{before}"));
    }
}

#[test]
fn a_use_of_an_item_that_tokaido_lacks_stops_it_until_it_is_accepted() {
    let app = Fixture::new(UPSTREAM, "#[cfg(test)] use tokio::runtime::Nonesuch;");
    app.refuses(APPLY, 1, &["TM002", "tokio::runtime::Nonesuch", "src/lib.rs:1"]);
    app.write("src/lib.rs", app.read("src/lib.rs") + " // tokaido-migrate: allow");
    app.run(APPLY).assert(0, &["Wrote"]);
}

#[test]
fn a_patch_looks_at_the_members_that_are_not_selected_too() {
    let app = Fixture::new(&format!("{UPSTREAM}[workspace]\nmembers = [\"b\"]"), "");
    app.package("b", "b", UPSTREAM, "use tokio::runtime::Nonesuch;");
    app.refuses(&format!("{APPLY} -p app --mode patch"), 1, &["b/src/lib.rs:1"]);
}

#[test]
fn the_items_of_other_systems_are_known() {
    let library = "#[cfg(target_os = \"macos\")] fn f() { tokio::signal::unix::SignalKind::info(); }\n\
        #[cfg(windows)] use tokio::signal::windows::ctrl_break;";
    Fixture::new(UPSTREAM, library).run(APPLY).assert(0, &["Clean"]).assert_lacks("TM002");
}

#[test]
fn a_rust_version_below_tokaidos_gets_a_warning() {
    let root: toml_edit::DocumentMut = include_str!("../../../Cargo.toml").parse().unwrap();
    let rust = root["workspace"]["package"]["rust-version"].as_str().unwrap();
    let minimum = format!("tokaido needs Rust {}", rust);
    let app = Fixture::new(&format!("rust-version = \"1.70\"\n{UPSTREAM}"), "");
    app.run("scan").assert(0, &[&minimum]);
    app.run(APPLY).assert(0, &["warning[TM304]", &minimum, "`app` is 1.70"]);
    let same = format!("rust-version = \"{}.0\"\n{UPSTREAM}", rust);
    Fixture::new(&same, "").run(APPLY).assert(0, &[]).assert_lacks("TM304");
}

#[test]
fn vendored_sources_that_lack_what_tokaido_needs_get_the_way_to_vendor_again() {
    for mode in ["rename", "patch"] {
        let app = Fixture::new(UPSTREAM, "");
        app.cargo("generate-lockfile");
        let tokaido = app.read("../tokaido/Cargo.toml") + "[dependencies]\nasync-task = \"4\"";
        app.write("../tokaido/Cargo.toml", tokaido);
        let line = format!("{APPLY} --mode {mode}");
        app.refuses(
            &line,
            1,
            &["TM301", "`async-task`", "cargo vendor ../registry", "../.cargo/config.toml"],
        );
        app.publish("async-task", "4.0.0", "", "").run(&line).assert(0, &["Clean"]);
    }
}

#[test]
fn the_lockfile_is_where_cargo_has_it_and_a_dry_run_never_writes_it() {
    // Whether a stable cargo obeys the setting depends on its version.
    for unstable in [false, true] {
        let app = Fixture::new(UPSTREAM, "");
        let config =
            "resolver.lockfile-path = \"locks/Cargo.lock\"\nunstable.lockfile-path = true\n";
        app.write(".cargo/config.toml", config);
        let run = |program: &str, line: &str, status| {
            let mut command = app.command(program, line);
            Outcome::of(command.envs(unstable.then_some(("RUSTC_BOOTSTRAP", "1"))))
                .assert(status, &[]);
        };
        let tool = env!("CARGO_BIN_EXE_tokaido-migrate");
        for _ in 0..2 {
            let before = app.snapshot();
            run(tool, &format!("{APPLY} --dry-run"), 0);
            run(tool, "audit", 1);
            assert_eq!(app.snapshot(), before);
            run(tool, APPLY, 0);
            run(env!("CARGO"), "tree --locked", 0);
            assert!(!unstable || app.read("locks/Cargo.lock").contains("tokaido"));
            run(tool, "revert", 0);
            assert_eq!(app.snapshot(), before);
            run(env!("CARGO"), "generate-lockfile", 0);
        }
    }
}

#[test]
fn a_patch_in_the_configuration_may_name_a_member() {
    let rest = format!("{UPSTREAM}web = \"1\"\nbase.path = \"base\"\n[workspace]\n");
    let app = Fixture::new(&rest, "");
    app.package("base", "base", UPSTREAM, "").publish("base", "0.1.0", "", "");
    app.publish("web", "1.0.0", "[dependencies]\nbase = \"0.1\"", "");
    app.write(".cargo/config.toml", "[patch.crates-io]\nbase.path = \"base\"");
    app.run("audit -p app").assert(1, &["web v1.0.0 -> base v0.1.0 -> tokio"]);
    app.run(APPLY).assert(0, &["Clean"]);
    app.cargo("tree --locked");
}

#[test]
fn a_patch_in_an_included_configuration_counts_wherever_cargo_follows_it() {
    let app = Fixture::new(UPSTREAM, "use tokio::spawn;");
    app.write(".cargo/config.toml", "include = [\"engine.toml\"]")
        .write(".cargo/engine.toml", PATCH);
    app.cargo("generate-lockfile");
    let status = i32::from(!app.read("Cargo.lock").contains("tokaido"));
    app.run("scan").assert(status, &[]);
    app.run("audit").assert(status, &[]);
    if status == 0 {
        app.run(APPLY).assert(0, &["Nothing to change"]);
        app.run("revert").assert(0, &[".cargo/engine.toml still names tokaido"]);
    }
}

#[test]
fn what_can_be_published_is_warned_with_the_way_that_works() {
    let binary = || {
        let app = Fixture::empty();
        app.write("Cargo.toml", manifest("app", "0.1.0", UPSTREAM))
            .write("src/main.rs", "fn main() {}");
        app
    };
    for app in [Fixture::new(UPSTREAM, ""), binary()] {
        app.run(APPLY).assert(
            0,
            &["TM303", "`cargo package` fails", "`revert` and then `apply --mode patch`"],
        );
        let package = || Outcome::of(&mut app.command(env!("CARGO"), "package --no-verify"));
        package().assert(101, &["version"]);
        app.run("revert").assert(0, &[]);
        app.run(&format!("{APPLY} --mode patch")).assert(0, &["TM302"]);
        package().assert(0, &[]);
    }
    binary()
        .run(&format!("{APPLY} --mode patch"))
        .assert(0, &["`cargo install` from a registry drops the patch"]);
}

#[test]
fn a_fork_of_tokio_is_never_dropped() {
    for fork in [
        "[patch.crates-io]\ntokio.path = \"../fork\"",
        "[replace]\n\"tokio:1.55.0\".path = \"../fork\"",
    ] {
        let app = Fixture::new(&format!("{UPSTREAM}{fork}"), "");
        app.write("../fork/Cargo.toml", manifest("tokio", "1.55.0", ""))
            .write("../fork/src/lib.rs", "");
        for mode in ["", "--mode rename", "--mode patch"] {
            app.refuses(
                &format!("{APPLY} {mode}"),
                2,
                &["already patches tokio", "remove that entry"],
            );
        }
    }
}

#[test]
fn a_nested_workspace_is_named() {
    let app = Fixture::new(UPSTREAM, "");
    app.package("tools/fuzz", "fuzz", "[workspace]\nmembers = [\"inner\"]", "");
    app.package("tools/fuzz/inner", "inner", UPSTREAM, "").package("plain", "plain", "", "");
    let outcome = app.run(APPLY);
    outcome.assert(0, &["warning[TM305]: `tools/fuzz`", "apply tools/fuzz"]);
    assert_eq!(outcome.stdout.matches("TM305").count(), 1);
}

#[test]
fn check_undoes_a_change_that_does_not_compile() {
    let app = Fixture::new(UPSTREAM, "pub fn f() -> u8 { tokio::spawn().len() as u8 }");
    app.cargo("generate-lockfile");
    app.write("../tokaido/src/lib.rs", "pub fn spawn() {}");
    app.refuses(&format!("{APPLY} --check"), 1, &["TM306", "no method named `len`"]);
    app.write("../tokaido/src/lib.rs", "pub fn spawn() -> String { String::new() }");
    app.run(&format!("{APPLY} --check")).assert(0, &["`cargo check` passes"]);
    assert!(app.read("Cargo.toml").ends_with(RENAMED));
}

#[test]
fn a_finding_of_the_audit_keeps_the_change_from_being_written() {
    let app = Fixture::new(&format!("{UPSTREAM}lib = \"1\"\n"), "");
    app.publish("lib", "1.0.0", "[dependencies]\ntokaido = \"0.1\"", "")
        .publish("tokaido", "0.1.0", "", "");
    app.refuses(APPLY, 1, &["TM203"]);
}

#[test]
fn a_configuration_that_cannot_be_read_is_an_error() {
    let app = Fixture::new(UPSTREAM, "");
    for config in ["[patch.crates-io\n", "include = [\"absent.toml\"]"] {
        app.write(".cargo/config.toml", config);
        let is_refused = Outcome::of(&mut app.command(env!("CARGO"), "verify-project")).status != 0;
        assert!(is_refused || config.contains("include"), "only an old cargo passes over that");
        for line in ["scan", "audit", APPLY].into_iter().filter(|_| is_refused) {
            app.refuses(line, 2, &[".toml"]);
        }
    }
}

#[test]
fn a_patch_of_another_crate_stays_in_force_however_it_names_crates_io() {
    for registry in ["crates-io", "\"https://github.com/rust-lang/crates.io-index\""] {
        let rest = format!("{UPSTREAM}web = \"0.1\"\n[patch.{registry}]\nweb.path = \"../web\"\n");
        let app = Fixture::new(&rest, "pub use web::mine;");
        app.publish("web", "0.1.0", UPSTREAM, "").package(
            "../web",
            "web",
            UPSTREAM,
            "pub fn mine() {}",
        );
        app.run(&format!("{APPLY} --check")).assert(0, &["names the stand-in", "Clean"]);
    }
}
