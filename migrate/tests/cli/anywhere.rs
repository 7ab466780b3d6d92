//! A switch builds from a clone on another machine. `scripts/install.py` has the cases that depend on
//! where the tool itself was built.

use std::fs;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::process::Command;

use crate::fixture::{APPLY, Fixture, Outcome, PATCH, RENAMED, UPSTREAM};

const VENDOR: &str = "apply --vendor --path ../tokaido";
const LIBRARY: &str = "tokaido-vendored/src/lib.rs";

fn program(rest: &str) -> Fixture {
    let app = Fixture::new(rest, "");
    app.write("src/main.rs", "fn main() { print!(\"{}\", tokio::spawn()) }");
    app.write(
        "../tokaido/Cargo.toml",
        app.read("../tokaido/Cargo.toml")
            + "[workspace]\nmembers = [\"compat/*\", \"tool\"]\n[[example]]\nname = \"echo\"\n",
    );
    app.package("../tokaido/tool", "tool", "", "").write("../tokaido/examples/echo.rs", "");
    app.cargo("generate-lockfile");
    app
}

/// Gives the miniature this version. The tool prefers its own tokaido to an older one.
fn release(app: &Fixture, version: &str) {
    app.write("../tokaido/Cargo.toml", app.read("../tokaido/Cargo.toml").replace("0.1.0", version));
}

/// Commits the project, and runs a clone of it with the checkout of tokaido out of reach.
#[track_caller]
fn assert_a_clone_runs(app: &Fixture) {
    app.commit("");
    app.git("", "clone -c core.autocrlf=true . ../else/where");
    fs::rename(app.path("../tokaido"), app.path("../hidden")).unwrap();
    let mut command = app.command(env!("CARGO"), "run --locked --bin app");
    command.current_dir(app.path("../else/where")).env_remove("CARGO_NET_OFFLINE");
    let outcome = Outcome::of(command.env("CARGO_HOME", app.path("../else/home")));
    assert_eq!(outcome.assert(0, &[]).stdout, "tokaido");
    fs::rename(app.path("../hidden"), app.path("../tokaido")).unwrap();
}

/// Serves a clone of the miniature tokaido on loopback, as the checkout's `origin`.
fn serve(app: &Fixture) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("git://{}/served", listener.local_addr().unwrap());
    app.commit("../tokaido");
    app.git("", "clone --bare ../tokaido ../served");
    let base = format!("--base-path={}", app.path("../").display());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut git = Command::new("git");
            git.args(["daemon", "--inetd", "--export-all", "--log-destination=none", &base]);
            git.stdin(OwnedFd::from(stream.try_clone().unwrap())).stdout(OwnedFd::from(stream));
            git.status().unwrap();
        }
    });
    app.git("../tokaido", &format!("remote add origin {url}"));
    app.git("../tokaido", "fetch origin");
    url
}

#[test]
fn a_copy_serves_a_clone_whatever_the_project_ignores_and_revert_removes_it() {
    let member = format!("{UPSTREAM}[workspace]\nmembers = [\"b\"]\n");
    let listed = format!("{UPSTREAM}[workspace]\nmembers = [\".\", \"b\"]\n");
    for (rest, ignored) in [
        (UPSTREAM, "target\ncompat\nlib.rs\n!/src/lib.rs"),
        (&member, "target\r\n*vendor*\r\n*.json"),
        (&listed, "/*\n!/src\n!/b\n!/Cargo.*\n!/.gitignore\n"),
    ] {
        let app = program(UPSTREAM);
        app.package(".", "app", rest, "").write(".gitignore", ignored);
        if rest != UPSTREAM {
            app.package("b", "b", UPSTREAM, "");
        }
        app.cargo("generate-lockfile");
        app.git("", "init");
        let before = app.snapshot();
        app.run(&format!("{VENDOR} --dry-run")).assert(0, &["files in tokaido-vendored/"]);
        assert_eq!(app.snapshot(), before);
        app.run(VENDOR).assert(0, &["a copy of tokaido", "Clean"]).assert_lacks("TM309");
        assert!(!app.path("tokaido-vendored/tool").exists());
        app.run(VENDOR).assert(0, &["Nothing to change"]);
        app.run("revert").assert(0, &["Each byte"]);
        assert_eq!(app.snapshot(), before);
        assert!(!app.path("tokaido-vendored").exists());

        app.run(VENDOR).assert(0, &[]);
        assert_a_clone_runs(&app);
        // In that clone, git has changed each line ending.
        app.run(&format!("{VENDOR} ../else/where")).assert(0, &["Nothing to change"]);
        app.run("revert ../else/where").assert(0, &[]).assert_lacks("warning");
        assert!(!app.path("../else/where/tokaido-vendored").exists());
        assert!(!app.read("../else/where/.gitignore").contains("tokaido"));
    }
}

/// Plays the guide's Dockerfile in an empty folder, with `cp` for `COPY` and a shell for `RUN`.
#[test]
fn the_guides_dockerfile_builds_from_the_manifests_first() {
    let guide = include_str!("../../../docs/migrating.md");
    let dockerfile = guide.split("```").find_map(|it| it.strip_prefix("dockerfile")).unwrap();
    let app = program(UPSTREAM);
    app.publish("old", "1.0.0", "[dependencies]\ntokio = \"~1.47\"", "");
    app.write("Cargo.toml", app.read("Cargo.toml") + "old = \"1\"\n");
    app.run(VENDOR).assert(0, &["answers to tokio 1.47.1"]);
    fs::remove_dir_all(app.path("../tokaido")).unwrap();

    let image = app.path("../image");
    fs::create_dir(&image).unwrap();
    for (instruction, rest) in dockerfile.lines().filter_map(|line| line.split_once(' ')) {
        let script = match (instruction, rest.rsplit_once(' ')) {
            ("COPY", Some((files, "./"))) => format!("cd ../app && cp {files} ../image"),
            ("COPY", Some((folder, into))) => format!("cp -Rp ../app/{folder}/. {into}"),
            ("RUN", _) => rest.to_owned(),
            _ => continue,
        };
        Outcome::of(app.command("sh", "-c").arg(script).current_dir(&image)).assert(0, &[]);
    }
    assert_eq!(Outcome::of(&mut Command::new(image.join("target/release/app"))).stdout, "tokaido");
}

#[test]
fn an_upgrade_follows_the_checkout_and_loses_no_edit() {
    let app = program(UPSTREAM);
    let before = app.snapshot();
    app.write("../tokaido/src/old.rs", "").run(VENDOR).assert(0, &[]);
    let edited = app.read(LIBRARY) + "// Mine.";
    app.write(LIBRARY, &edited).write("tokaido-vendored/notes", b"\xff");

    fs::rename(app.path("../tokaido/src/old.rs"), app.path("../tokaido/src/new.rs")).unwrap();
    release(&app, "0.1.1");
    app.run(VENDOR).assert(0, &["a copy of tokaido", "`Cargo.lock`", "A later `apply`"]);
    app.cargo("check --locked");
    assert!(app.path("tokaido-vendored/src/new.rs").exists());
    assert!(!app.path("tokaido-vendored/src/old.rs").exists());
    assert_eq!(app.read(LIBRARY), edited);

    app.write("../tokaido/src/lib.rs", app.read("../tokaido/src/lib.rs") + "// Newer.");
    app.refuses(VENDOR, 2, &["would lose the changes to `src/lib.rs`"]);
    app.run("revert").assert(0, &["TM310", "`src/lib.rs`"]);
    assert_eq!(app.read(LIBRARY), edited);

    fs::remove_file(app.path(LIBRARY)).unwrap();
    app.run(VENDOR).assert(0, &[]);
    assert!(app.read(LIBRARY).ends_with("// Newer."));
    app.run("revert").assert(0, &[]);
    fs::remove_file(app.path("tokaido-vendored/notes")).unwrap();
    assert_eq!(app.snapshot(), before);
}

#[test]
fn a_copy_that_is_newer_than_the_tool_stays() {
    let app = program(UPSTREAM);
    release(&app, "99.0.0");
    app.run(VENDOR).assert(0, &[]).assert_lacks("A later `apply`");
    app.run("apply").assert(0, &["newer than this tool", "Nothing to change"]);
}

#[test]
fn an_absolute_path_gives_way_to_a_commit_if_a_remote_elsewhere_has_it_and_else_to_a_copy() {
    for state in ["pushed", "edited", "ahead", "nearby", "lost"] {
        let app = program(UPSTREAM);
        release(&app, env!("CARGO_PKG_VERSION"));
        let (url, commit) = (serve(&app), app.git("../tokaido", "rev-parse HEAD"));
        if matches!(state, "edited" | "ahead") {
            app.write("../tokaido/src/more.rs", "");
        }
        if state == "ahead" {
            app.commit("../tokaido");
        } else if state == "nearby" {
            app.git("../tokaido", "remote set-url origin ../served");
        } else if state == "lost" {
            fs::remove_dir_all(app.path("../served")).unwrap();
        }
        let mut command = app.command(env!("CARGO_BIN_EXE_tokaido-migrate"), "apply --path");
        Outcome::of(command.arg(app.path("../tokaido"))).assert(0, &["warning[TM309]"]);

        app.run_with_git("apply").assert(0, &["Wrote"]).assert_lacks("TM309");
        let pin = format!("git = \"{url}\", rev = \"{commit}\"");
        assert_eq!(app.read("Cargo.toml").contains(&pin), state == "pushed", "{state}");
        assert_eq!(app.path(LIBRARY).exists(), state != "pushed", "{state}");
        if state == "pushed" {
            assert_a_clone_runs(&app);
        }
    }
}

/// Publishes an empty crate for each dependency of the tool's own tokaido, so that cargo resolves it.
fn publish_what_the_real_tokaido_needs(app: &Fixture) {
    let metadata = cargo_metadata::MetadataCommand::new().no_deps().exec().unwrap();
    let tokaido = metadata.packages.iter().find(|package| package.name == "tokaido").unwrap();
    for need in tokaido.dependencies.iter().filter(|need| need.path.is_none()) {
        let least = &need.req.comparators[0];
        let [minor, patch] = [least.minor, least.patch].map(Option::unwrap_or_default);
        let names = need.features.iter().filter(|name| *name != "std");
        let features: String = names.map(|name| format!("{name} = []\n")).collect();
        let version = format!("{}.{minor}.{patch}", least.major);
        app.publish(&need.name, &version, &format!("[features]\nstd = []\n{features}"), "");
    }
}

#[test]
fn an_absolute_path_to_an_older_checkout_gives_way_to_the_tools_own_tokaido() {
    let app = program(UPSTREAM);
    let manifest = "../tokaido/compat/tokio/Cargo.toml";
    app.write(manifest, app.read(manifest).replace("1.999.0", "1.55.0"));
    let before = app.snapshot();
    let line = "apply --mode patch --path";
    let mut command = app.command(env!("CARGO_BIN_EXE_tokaido-migrate"), line);
    Outcome::of(command.arg(app.path("../tokaido"))).assert(0, &[]);
    publish_what_the_real_tokaido_needs(&app);
    app.run("apply").assert(0, &["Wrote"]).assert_lacks("A later `apply`");
    assert!(app.read("Cargo.lock").contains("1.999.0"));
    assert!(!app.read("Cargo.lock").contains("name = \"tokaido\"\nversion = \"0.1.0\""));
    app.run("apply").assert(0, &["Nothing to change"]);
    app.run("revert").assert(0, &["Each byte"]);
    assert_eq!(app.snapshot(), before);
}

#[test]
fn git_pins_a_commit_and_takes_over_from_the_copy_and_back() {
    let app = program(UPSTREAM);
    let before = app.snapshot();
    let (url, first) = (serve(&app), app.git("../tokaido", "rev-parse HEAD"));
    app.git("../tokaido", "branch stable");
    let second = app.write("../tokaido/src/more.rs", "").commit("../tokaido");
    app.git("../tokaido", "push --all ../served");
    app.run(&format!("{VENDOR} --mode patch")).assert(0, &[]);
    for (flags, commit) in [("--rev stable", &first), ("", &second)] {
        app.run_with_git(&format!("apply --git {url} {flags}")).assert(0, &["Clean"]);
        assert!(app.read("Cargo.toml").contains(&format!("rev = \"{commit}\"")), "{flags}");
        assert!(!app.path("tokaido-vendored").exists());
    }
    app.run_with_git("apply --vendor").assert(0, &["a copy of tokaido"]);
    assert!(app.path("tokaido-vendored/src/more.rs").exists());
    app.run("revert").assert(0, &["Each byte"]);
    assert_eq!(app.snapshot(), before);
}

#[test]
fn a_path_gets_a_warning_only_if_a_clone_lacks_it() {
    let app = program(UPSTREAM);
    app.commit("");
    app.run(&format!("{APPLY} --dry-run")).assert(0, &["warning[TM309]", "apply --vendor"]);
    fs::rename(app.path(".git"), app.path("../.git")).unwrap();
    let mut command = app.command(env!("CARGO_BIN_EXE_tokaido-migrate"), "apply --path");
    Outcome::of(command.arg(app.path("../tokaido"))).assert(0, &[]).assert_lacks("TM309");
    assert!(app.read("Cargo.toml").ends_with(RENAMED));
    app.write("../.gitignore", "/tokaido").run("apply").assert(0, &["TM309", "Nothing to change"]);
}

#[test]
fn a_path_that_is_gone_is_called_that_and_mended() {
    let companion = "tokaido-compat-core.path = \"../tokaido/compat/core\"\n";
    for rest in [
        RENAMED.to_owned(),
        format!("{RENAMED}{companion}b.path = \"b\"\nfar.path = \"../far\"\n[workspace]\n"),
        format!("{UPSTREAM}{PATCH}"),
    ] {
        let app = program(UPSTREAM);
        app.package(".", "app", &rest, "")
            .package("b", "b", "", "")
            .package("../far", "far", "", "");
        let needs = "[dependencies]\ntokaido.path = \"../..\"";
        app.package("../tokaido/compat/core", "tokaido-compat-core", needs, "");
        app.cargo("generate-lockfile");
        fs::rename(app.path("../tokaido"), app.path("../moved")).unwrap();

        app.run("scan").assert(0, &["which is gone"]).assert_lacks("fork");
        app.run("audit").assert(1, &["TM206", "which is gone"]);
        app.run("apply --vendor --path ../moved").assert(0, &["Clean"]);
        app.cargo("check --locked");
    }
    let app = Fixture::new(&format!("{UPSTREAM}[patch.crates-io]\ntokio.path = \"../mine\""), "");
    app.refuses(APPLY, 2, &["mine, which is gone"]);
}

#[test]
fn a_workspace_goes_back_without_the_checkout() {
    let app = program(&format!("{UPSTREAM}[workspace]\n"));
    let before = app.snapshot();
    app.run(APPLY).assert(0, &[]);
    fs::remove_dir_all(app.path("../tokaido")).unwrap();
    app.run("revert").assert(0, &["Each byte"]);
    assert_eq!(app.snapshot(), before);
}

#[test]
fn the_tools_folders_become_no_members_and_one_that_is_lost_comes_back() {
    let app = program(UPSTREAM);
    app.publish("old", "1.0.0", "[dependencies]\ntokio = \"~1.47\"", "");
    app.write("../all/Cargo.toml", "[workspace]\nmembers = [\"*\"]\nresolver = \"2\"\n");
    app.package("../all/a", "a", "[dependencies]\nold = \"1\"", "");
    release(&app, "99.0.0");
    app.run(&format!("{VENDOR} ../all")).assert(0, &["answers to tokio 1.47.1"]);
    assert_eq!(app.json("audit ../all")["packages"].as_array().unwrap().len(), 1);

    let state = || (app.snapshot_of("../all/tokaido-stand-in"), app.read("../all/Cargo.lock"));
    let switched = state();
    fs::remove_dir_all(app.path("../all/tokaido-stand-in")).unwrap();
    app.run("audit ../all").assert(1, &["TM206", "with `--no-std` if it had that"]);
    app.run("apply ../all").assert(0, &["answers to tokio 1.47.1"]);
    assert_eq!(state(), switched);

    app.package(".", "app", &format!("{UPSTREAM}[workspace]\nmembers = [\".\"]"), "");
    app.refuses(&format!("{VENDOR} --mode rename"), 1, &["TM301", "out of that list"]);
}

#[test]
fn a_project_with_a_copy_can_still_be_tried() {
    let app = program(&format!("{UPSTREAM}[workspace]\n[lib]\ndoctest = false\n"));
    app.write("src/lib.rs", "#[test] fn t() { assert_eq!(tokio::spawn(), \"tokio\") }");
    app.run(VENDOR).assert(0, &[]);
    app.run("try").assert(1, &["`t` of `-p app --lib` fails only on tokaido"]);
}
