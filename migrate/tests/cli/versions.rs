//! A tree that asks for another tokio than 1.55.0, and the guard.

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
fn the_stand_in_answers_to_an_older_or_a_newer_version() {
    for (own, webs, version) in [
        ("1", "\"~1.47\"", "1.47.1"),
        ("~1.47", "\"=1.47.1\"", "1.47.1"),
        ("1", "{ version = \"1.56\", features = [\"rt\", \"newer\"] }", "1.56.0"),
        ("1.56", "\"1\"", "1.56.0"),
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
fn after_a_fall_back_to_upstream_apply_moves_the_stand_in_along() {
    for webs in ["\"1\"", "\"~1.47\""] {
        let app = with_web("1", webs);
        let before = app.read("Cargo.toml");
        app.run(APPLY).assert(0, &[]);
        release_1_56(&app);
        app.publish("web", "1.1.0", "[dependencies]\ntokio = \"1.56\"", "pub use tokio::newer;");
        app.cargo("update");
        app.run("audit").assert(1, &["TM202", "requires tokio `^1.56`"]);

        app.run("apply").assert(0, &["answers to tokio 1.56.0", "Clean"]);
        Outcome::of(&mut app.command(env!("CARGO"), "check --locked"))
            .assert(101, &["tokio::newer"]);
        app.run("revert").assert(0, &[]).assert_lacks("TM307");
        assert_eq!(app.read("Cargo.toml"), before);
        assert!(app.read("Cargo.lock").contains("name = \"web\"\nversion = \"1.1.0\""));
        assert_eq!(engine(&app), "tokio");
    }
}

#[test]
fn under_the_guard_a_fall_back_is_an_error_of_cargos() {
    for has_feature in [true, false] {
        let app = with_web("1", "\"1\"");
        if !has_feature {
            let stand_in = "../tokaido/compat/tokio/Cargo.toml";
            app.write(stand_in, app.read(stand_in).replace("tokaido = []\n", ""));
        }
        let before = app.read("Cargo.toml");
        app.run(&format!("{APPLY} --guard")).assert(0, &["the guard", "Clean"]);
        app.run(&format!("{APPLY} --guard")).assert(0, &["Nothing to change"]);
        app.run("scan").assert(0, &[]).assert_lacks("TM005");
        assert_eq!(engine(&app), "tokaido");

        release_1_56(&app);
        app.publish("web", "2.0.0", "[dependencies]\ntokio = \"1.56\"", "");
        app.write("Cargo.toml", app.read("Cargo.toml").replace("web = \"1\"", "web = \"2\""));
        Outcome::of(&mut app.command(env!("CARGO"), "check")).assert(101, &["tokio"]);
        app.run("audit").assert(1, &["requires tokio `^1.56`"]);
        app.run("apply").assert(0, &["answers to tokio 1.56.0"]);
        assert_eq!(engine(&app), "tokaido");
        app.run("revert").assert(0, &[]);
        assert_eq!(app.read("Cargo.toml"), before.replace("web = \"1\"", "web = \"2\""));
    }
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
    app.run(APPLY).assert(0, &["moves to the given repository"]);
    assert!(app.read("tokaido-stand-in/Cargo.toml").contains("path = \"../../tokaido\""));
}
