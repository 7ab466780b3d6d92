//! A tree that pins tokio or asks for a newer one, and the guard.

use crate::fixture::{APPLY, Fixture, Outcome, UPSTREAM};

const MAIN: &str = "fn main() { print!(\"{}\", tokio::spawn()) }";

fn with_web(own: &str, webs: &str) -> Fixture {
    let app = Fixture::new(&format!("[dependencies]\ntokio = \"{own}\"\nweb = \"1\"\n"), "");
    app.publish("web", "1.0.0", &format!("[dependencies]\ntokio = {webs}"), "");
    app.write("src/main.rs", MAIN);
    app
}

fn release_1_56(app: &Fixture) {
    let library = "pub fn spawn() -> &'static str { \"tokio\" } pub fn newer() {}";
    app.publish("tokio", "1.56.0", "[features]\nrt = []\nnewer = []", library);
}

fn engine(app: &Fixture) -> String {
    Outcome::of(&mut app.command(env!("CARGO"), "run --locked")).assert(0, &[]).stdout.clone()
}

#[test]
fn the_stand_in_answers_to_the_version_that_a_dependency_pins() {
    for (own, webs, version) in [
        ("1", "\"~1.47\"", "1.47.1"),
        ("~1.47", "\"=1.47.1\"", "1.47.1"),
        ("1", "{ version = \"=1.56.0\", features = [\"rt\", \"newer\"] }", "1.56.0"),
    ] {
        let app = with_web(own, webs);
        release_1_56(&app);
        app.cargo("generate-lockfile");
        let before = app.snapshot();
        app.run(APPLY)
            .assert(0, &[&format!("answers to tokio {version}"), "Clean"])
            .assert_lacks("widens");
        app.run(APPLY).assert(0, &["Nothing to change"]);
        app.run("scan").assert(0, &["is on tokaido"]);
        app.cargo("update");
        assert_eq!(engine(&app), "tokaido");
        app.run("revert").assert(0, &["Each byte"]);
        assert_eq!(app.snapshot(), before);
        assert!(!app.path("tokaido-stand-in").exists());
    }
}

#[test]
fn the_patch_outlasts_a_release_and_an_item_that_is_new_in_it_does_not_compile() {
    let app = with_web("1", "\"1\"");
    let before = app.read("Cargo.toml");
    app.run(APPLY).assert(0, &[]);
    release_1_56(&app);
    app.publish("web", "1.1.0", "[dependencies]\ntokio = \"1.56\"", "pub use tokio::newer;");
    app.cargo("update");
    app.run("audit").assert(0, &["Clean"]);
    app.run(APPLY).assert(0, &["Nothing to change"]);
    Outcome::of(&mut app.command(env!("CARGO"), "check --locked")).assert(101, &["tokio::newer"]);

    app.run("revert").assert(0, &[]).assert_lacks("TM307");
    assert_eq!(app.read("Cargo.toml"), before);
    assert!(app.read("Cargo.lock").contains("name = \"web\"\nversion = \"1.1.0\""));
    assert_eq!(engine(&app), "tokio");
}

#[test]
fn under_the_guard_a_fall_back_is_an_error_of_cargos() {
    let app = with_web("1", "\"1\"");
    let before = app.read("Cargo.toml");
    app.run(&format!("{APPLY} --guard")).assert(0, &["the guard", "Clean"]);
    app.run(&format!("{APPLY} --guard")).assert(0, &["Nothing to change"]);
    app.run("scan").assert(0, &[]).assert_lacks("TM005");
    assert_eq!(engine(&app), "tokaido");

    release_1_56(&app);
    app.publish("web", "2.0.0", "[dependencies]\ntokio = \"~1.56\"", "");
    app.write("Cargo.toml", app.read("Cargo.toml").replace("web = \"1\"", "web = \"2\""));
    Outcome::of(&mut app.command(env!("CARGO"), "check")).assert(101, &["tokio"]);
    app.run("audit").assert(1, &["requires tokio `~1.56`"]);
    app.run("apply").assert(0, &["answers to tokio 1.56.0"]);
    assert_eq!(engine(&app), "tokaido");
    app.run("revert").assert(0, &[]);
    assert_eq!(app.read("Cargo.toml"), before.replace("web = \"1\"", "web = \"2\""));
}

#[test]
fn the_workspaces_own_stand_in_goes_with_the_pin_unless_it_has_been_edited() {
    for added in ["", "pub fn shim() {}\n"] {
        let app = with_web("1", "\"~1.47\"");
        app.run(APPLY).assert(0, &["answers to tokio 1.47.1"]);
        let library = "tokaido-stand-in/src/lib.rs";
        let edited = app.read(library) + added;
        app.write(library, &edited).publish("web", "1.1.0", UPSTREAM, "").cargo("update");
        app.run("apply").assert(0, &["Wrote"]);
        assert!(app.read("Cargo.lock").contains("1.999.0"));
        assert_eq!(
            std::fs::read_to_string(app.path(library)).ok(),
            Some(edited).filter(|_| !added.is_empty())
        );
        assert_eq!(engine(&app), "tokaido");
        app.run("apply").assert(0, &["Nothing to change"]);
    }
}

#[test]
fn a_feature_that_is_new_in_tokio_does_not_bring_upstream_back() {
    let app = with_web("1", "{ version = \"1.56\", features = [\"newer\"] }");
    release_1_56(&app);
    app.run(APPLY).assert(0, &["answers to tokio 1.999.0", "Clean"]);
    app.run(APPLY).assert(0, &["Nothing to change"]);
    assert_eq!(engine(&app), "tokaido");
}

#[test]
fn the_guard_finds_a_place_in_any_package() {
    for rest in [
        "web = \"1\"",
        "rt = { package = \"tokio\", version = \"1\" }",
        "tokio = { package = \"tokaido\", path = \"../tokaido\" }",
    ] {
        let app = Fixture::new(&format!("[dependencies]\n{rest}\n"), "");
        app.publish("web", "1.0.0", UPSTREAM, "");
        app.run(&format!("{APPLY} --guard --check")).assert(0, &["`cargo check` passes"]);
        let manifest = app.read("Cargo.toml");
        app.write("Cargo.toml", &manifest[..manifest.find("[patch").unwrap()]);
        Outcome::of(&mut app.command(env!("CARGO"), "check")).assert(101, &["tokaido"]);
    }
    Fixture::new(UPSTREAM, "").refuses(&format!("{APPLY} --guard --mode rename"), 2, &["--guard"]);
}

#[cfg(unix)]
#[test]
fn a_stand_in_of_the_workspaces_own_takes_tokaido_from_git_too() {
    let app = with_web("1", "{ version = \"~1.47\", features = [\"full\"] }");
    let url = app.commit_tokaido();
    app.run_with_git(&format!("apply --git {url}")).assert(0, &["answers to tokio 1.47.1"]);
    let stand_in = app.read("tokaido-stand-in/Cargo.toml");
    assert!(
        stand_in.contains(&url) && stand_in.contains("full = [\"tokaido/full\"]"),
        "{stand_in}"
    );
    assert_eq!(engine(&app), "tokaido");
    app.run(APPLY).assert(0, &["moves to `../../tokaido`"]);
    assert!(app.read("tokaido-stand-in/Cargo.toml").contains("path = \"../../tokaido\""));
}
