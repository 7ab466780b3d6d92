//! A library on plain tokio, in a binary without std. `scripts/library.py` runs a real one.

use crate::fixture::{APPLY, Fixture};

const STORE: &str = "[dependencies]\ntokio = { version = \"1\", features = [\"full\"] }\n";

/// In this miniature, `spawn` says whether std is on.
fn firmware(store: &str) -> Fixture {
    let rest = "[dependencies]\nstore = { path = \"store\" }\n[workspace]\n";
    let app = Fixture::new(rest, "#![no_std] const _: () = assert!(!store::spawn());");
    app.package("store", "store", STORE, store);
    let library = "#![no_std] pub const fn spawn() -> bool { cfg!(feature = \"std\") }";
    app.write("../tokaido/src/lib.rs", library).cargo("generate-lockfile");
    app
}

#[test]
fn the_binary_switches_and_the_library_stays_as_it_is() {
    for earlier in [None, Some("--mode patch")] {
        let app = firmware("#![no_std] pub use tokio::spawn;");
        let (before, library) = (app.snapshot(), app.read("store/Cargo.toml"));
        app.run("scan --no-std").assert(0, &["apply --no-std"]).assert_lacks("TM007");
        if let Some(flags) = earlier {
            app.run(&format!("{APPLY} {flags}")).assert(0, &[]);
        }
        app.run("audit --no-std").assert(1, &["apply --no-std"]);

        app.run(&format!("{APPLY} --no-std --check")).assert(0, &["leaves std off", "Clean"]);
        app.run("audit --no-std").assert(0, &["nothing turns on tokaido's `std`"]);
        assert_eq!(app.read("store/Cargo.toml"), library);
        app.run("apply").assert(0, &["Nothing to change"]);
        app.run("apply --vendor --check").assert(0, &["a copy of tokaido"]);
        app.run("revert").assert(0, &["Each byte"]);
        assert_eq!(app.snapshot(), before);
    }
}

#[test]
fn the_tests_of_a_member_keep_std_and_it_can_still_be_packaged() {
    let app =
        firmware("#![no_std] pub use tokio::spawn; #[test] fn t() { assert!(tokio::spawn()) }");
    let before = app.read("store/Cargo.toml");
    app.run(&format!("{APPLY} --no-std --check")).assert(0, &["keeps std on for the tests"]);
    app.run("apply").assert(0, &["Nothing to change"]);
    app.cargo("test --locked --lib -p store");
    app.cargo("package --no-verify -p store");
    app.write("store/Cargo.toml", format!("# Later.\n{}", app.read("store/Cargo.toml")));
    app.run("revert").assert(0, &[]);
    assert_eq!(app.read("store/Cargo.toml"), format!("# Later.\n{before}"));
}

#[test]
fn what_needs_std_is_named_and_nothing_changes() {
    let app = firmware("pub use tokio::net::TcpStream;");
    app.run("scan --no-std").assert(1, &["TM003", "warning[TM007]: `store`"]);
    app.refuses(&format!("{APPLY} --no-std"), 1, &["TM003", "tokio::net::TcpStream"]);
    app.refuses(&format!("{APPLY} --no-std --mode rename"), 2, &["`--no-std` needs the patch"]);

    let rest = format!("{STORE}tokaido.path = \"../../tokaido\"");
    app.package("store", "store", &rest, "").refuses(&format!("{APPLY} --no-std"), 1, &["TM204"]);
}

#[test]
fn a_pin_and_the_lack_of_std_share_one_stand_in() {
    let app = firmware("#![no_std] pub use tokio::spawn;");
    app.publish(
        "old",
        "1.0.0",
        "[dependencies]\ntokio = { version = \"~1.47\", features = [\"rt\"] }",
        "",
    );
    app.write("store/Cargo.toml", app.read("store/Cargo.toml") + "old = \"1\"");
    app.run(&format!("{APPLY} --no-std --check")).assert(0, &["1.47.1 here, and leaves std off"]);
    app.run("apply --no-std").assert(0, &["Nothing to change"]);
}
