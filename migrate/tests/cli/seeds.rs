//! `try --seeds` and `try --seed`. The miniature tokaido hands the tests their seed.

use std::process::Command;

use serde_json::{Value, json};

use crate::fixture::{APPLY, Fixture, Outcome, UPSTREAM};

const TRY: &str = "try --path ../tokaido";

/// As tokaido does, it refuses a seed without the feature, and reports past the harness when stuck.
const ENGINE: &str = r#"
    pub fn seed() -> u64 {
        let seed = std::env::var("TOKAIDO_SEED").ok().and_then(|seed| seed.parse().ok());
        assert!(seed.is_none() || cfg!(feature = "test-util"), "a seed needs test-util");
        seed.unwrap_or(0)
    }
    pub fn hang() {
        let report = b"tokaido: block_on has waited for 2 s\n  task 1 waits for a Notify\n";
        std::io::Write::write_all(&mut std::io::stderr(), report).unwrap();
        loop { std::thread::park() }
    }
    pub fn is_set(name: &str) -> bool {
        std::env::var(format!("TOKAIDO_{name}")).is_ok_and(|value| value == "1")
    }
    pub fn fault(kind: &str) -> bool {
        let strikes = is_set("FAULTS") && seed() > 0;
        if strikes { eprintln!("tokaido: fault `{kind}`: a {kind} in task 1") }
        strikes
    }
    /// Under seed 2, it fails if it takes each `needed` one of its 40 departures.
    pub fn race(needed: &[&str], trust: &str) {
        let all: Vec<String> = (0..40).map(|n| format!("yield.t1.{n}.0.1")).collect();
        let list = match std::env::var("TOKAIDO_DEPARTURES").unwrap_or_default().as_str() {
            "" | "all" => all.join(","),
            list => list.to_owned(),
        };
        if seed() == 2 && needed.iter().all(|it| list.contains(&format!("t1.{it}.0"))) {
            let cause = match is_set("TRACE") {
                true => format!("It fails if {list} at `a.rs:1`\n{trust}"),
                false => format!("TOKAIDO_DEPARTURES={list}\n"),
            };
            panic!("lost\ntokaido: main panicked, under TOKAIDO_SEED=2\n  {cause}  The last steps");
        }
    }
    #[cfg(feature = "__holding_allocator")]
    #[global_allocator]
    static ALLOCATOR: std::alloc::System = std::alloc::System;
    pub const HOLDS: bool = cfg!(feature = "__holding_allocator");
"#;

fn project(rest: &str, library: &str) -> Fixture {
    with_seeds(Fixture::new(rest, library))
}

fn with_seeds(app: Fixture) -> Fixture {
    let manifest = app.read("../tokaido/Cargo.toml").replace("0.1.0", "0.3.0");
    let manifest =
        manifest.replace("[features]", "[features]\n__holding_allocator = [\"test-util\"]");
    app.write("../tokaido/Cargo.toml", manifest).write("../tokaido/src/lib.rs", ENGINE);
    app
}

/// One line for each failure.
fn failures(report: &Value) -> Vec<String> {
    let each = report["failures"].as_array().unwrap().iter();
    let keys = ["test", "verdict", "ending", "seeds_failed", "seeds_run", "seed", "replays"];
    each.map(|found| keys.map(|key| found[key].to_string().replace('"', "")).join(" ")).collect()
}

/// Pastes `line` into a shell in the project.
#[cfg(unix)]
fn paste(app: &Fixture, line: &Value) -> Outcome {
    Outcome::of(app.command("sh", "-c").arg(line.as_str().unwrap()))
}

fn tool(app: &Fixture, line: &str) -> Command {
    app.command(env!("CARGO_BIN_EXE_tokaido-migrate"), line)
}

#[test]
fn it_tells_the_failures_of_a_seed_from_the_others() {
    let library = r#"
        use tokio::seed;
        #[test] fn sound() { seed(); }
        #[test] fn rare() { println!("chatter"); assert!(seed() % 3 != 2, "a lost update") }
        #[test] fn always() { assert_eq!(seed(), 0) }
        #[test] fn broken() { assert_eq!(seed(), 0, "ran under a seed"); panic!("anyway") }
        #[test] fn leaves_a_file() { std::fs::File::create_new("left").unwrap(); }
        #[test] fn unsteady() { assert!(seed() != 1 || std::fs::File::create_new("seen").is_err()) }
        #[test] #[ignore] fn slow() { assert_ne!(seed(), 1) }
    "#;
    let app = project(UPSTREAM, library);
    let before = app.snapshot();
    let report = app.json(&format!("{TRY} --seeds 6"));
    let expected = [
        "unsteady fails-under-seed failed 1 6 1 false",
        "rare fails-under-seed failed 2 6 2 true",
        "always fails-under-seed failed 6 6 1 true",
        "leaves_a_file flaky failed 6 6 1 true",
        "broken fails-without-seed failed 0 0 null null",
    ];
    assert_eq!(failures(&report), expected);
    assert_eq!(report["tests"]["tokaido"], json!({"passed": 5, "failed": 1, "ignored": 1}));

    let parts = [
        "error[TM405]: `rare` of `-p app --lib` fails under seed 2",
        "a lost update",
        "--seed 2 --lib -- --exact rare",
    ];
    app.run(&format!("{TRY} --seeds 2 -- rar broken")).assert(1, &parts).assert_lacks("chatter");
    app.run(&format!("{TRY} --seeds 1 -- --skip always --skip unstead"))
        .assert(0, &["warning[TM406]: `broken`", "is flaky", "Clean"]);
    app.run(&format!("{TRY} --seeds 1 -- --ignored")).assert(1, &["-- --ignored --exact slow"]);
    app.run(&format!("{TRY} --seeds 1 -- broken")).assert(2, &["no test passes", "anyway"]);
    app.run(&format!("{TRY} --seed 1 -- misspelt")).assert(2, &["no test ran"]);
    app.run(&format!("{TRY} --seed 3 -- rare --nocapture")).assert(0, &["chatter", "1 passed"]);
    assert_eq!(app.snapshot(), before);
}

#[test]
fn a_hang_or_a_crash_is_named_and_hides_no_other_test() {
    let app = project(&format!("{UPSTREAM}[[test]]\nname = \"own\"\nharness = false"), "");
    let tests = r#"
        use tokio::seed;
        #[test] fn a_panics() { assert_ne!(seed(), 2, "beside a hang") }
        #[test] fn b() { println!("own words"); if seed() >= 2 { tokio::hang() } }
        #[test] fn b_mended() { assert_ne!(seed(), 4) }
        #[test] fn c_crashes() { if seed() == 3 { std::process::abort() } }
        #[test] fn d_crashes_anyway() { std::process::abort() }
        #[test] fn e() { assert_ne!(seed(), 3) }
    "#;
    app.write("tests/all.rs", tests);
    let own = "fn main() { assert_eq!(std::env::args().len(), 1); assert_ne!(tokio::seed(), 4) }";
    app.write("tests/own.rs", own);
    let report = app.json(&format!("{TRY} --seeds 4"));
    let expected = [
        "a_panics fails-under-seed failed 1 4 2 true",
        "b_mended fails-under-seed failed 1 4 4 true",
        "e fails-under-seed failed 1 4 3 true",
        "null fails-under-seed failed 1 4 4 true",
        "c_crashes fails-under-seed crashed 1 3 3 true",
        "b fails-under-seed hung 1 2 2 true",
        "d_crashes_anyway fails-without-seed crashed 0 0 null null",
    ];
    assert_eq!(failures(&report), expected);
    let note = |failure: usize| report["diagnostics"][failure]["notes"][1].as_str().unwrap();
    assert!(note(0).contains("beside a hang"), "{}", note(0));
    assert_eq!(note(5), "tokaido: block_on has waited for 2 s\n  task 1 waits for a Notify");

    #[cfg(unix)]
    {
        let replay = |failure: usize| paste(&app, &report["failures"][failure]["replay"]);
        replay(3).assert(1, &["the program of `-p app --test own` fails under seed 4"]);
        replay(4).assert(1, &["`c_crashes` of `-p app --test all` crashes", "SIGABRT"]);
        replay(5).assert(1, &["hangs under seed 2", "own words", "waits for a Notify"]);
    }
}

#[cfg(unix)]
#[test]
fn the_printed_command_replays_a_workspace_in_which_only_a_dependency_uses_tokio() {
    let app = with_seeds(Fixture::empty());
    app.write("Cargo.toml", "[workspace]\nmembers = [\"a\", \"b\"]\nresolver = \"2\"");
    app.publish("web", "1.0.0", UPSTREAM, "pub use tokio::seed;");
    let library = r#"
        #![deny(unused_crate_dependencies)]
        #[cfg(feature = "x")] #[test] fn tést() {
            println!("own words, trace {:?}", std::env::var("TOKAIDO_TRACE"));
            assert_ne!(web::seed(), 2);
        }
    "#;
    let needs =
        "[dependencies]\nweb = \"1\"\n[build-dependencies]\nweb = \"1\"\n[features]\nx = []";
    app.package("a", "a", needs, library).package("b", "b", "", "#[test] fn other() {}");
    let script = "fn main() { web::seed(); println!(\"cargo:rerun-if-env-changed=TOKAIDO_SEED\") }";
    app.write("a/build.rs", script);

    for _ in 0..2 {
        let before = app.snapshot();
        let mut search = tool(&app, "try app -p a -F x --path tokaido --seeds 2 --format json");
        let report = Outcome::of(search.current_dir(app.path("../"))).stdout;
        let report: Value = serde_json::from_str(&report).unwrap();
        assert_eq!(failures(&report), ["tést fails-under-seed failed 1 2 2 true"]);
        paste(&app, &report["failures"][0]["replay"])
            .assert(1, &["fails under seed 2", "own words, trace Ok(\"1\")", "0 passed, 1 failed"]);
        assert_eq!(app.snapshot(), before);
        app.run(APPLY).assert(0, &[]);
    }
}

#[test]
fn a_failure_is_shrunk_and_a_false_alarm_comes_after_the_real_finds() {
    let library = r#"
        #[test] fn alarm() { tokio::race(&["3"], "  It trusts one read: Use a loop.\n") }
        #[test] fn real() { tokio::race(&["7", "31"], "") }
    "#;
    let app = project(UPSTREAM, library);
    let report = app.json(&format!("{TRY} --seeds 2"));
    let expected =
        ["real fails-under-seed failed 1 2 2 true", "alarm trusts-too-much failed 1 2 2 true"];
    assert_eq!(failures(&report), expected);
    let [real, alarm] = [0, 1].map(|index| &report["diagnostics"][index]);
    let cause = "It fails if yield.t1.7.0.1,yield.t1.31.0.1 at `a.rs:1`";
    assert_eq!(real["notes"][0], cause);
    assert!(alarm["message"].as_str().unwrap().ends_with("only because it trusts one read"));
    assert_eq!(alarm["help"][0], "Use a loop.");
    #[cfg(unix)]
    paste(&app, &report["failures"][0]["replay"]).assert(1, &[cause]);
}

#[test]
fn after_a_fault_a_hang_is_an_error_and_an_error_that_is_passed_on_is_nothing() {
    let library = r#"
        use tokio::{fault, seed};
        #[test] fn passes_on() { assert!(!fault("reset"), "kind: ConnectionReset") }
        #[test] fn misbehaves() {
            if fault(["reset", "accept"][seed() as usize % 2]) { panic!("kind: ConnectionReset") }
        }
        #[test] fn hangs() { if seed() == 2 && fault("reset") { tokio::hang() } }
    "#;
    let app = project(UPSTREAM, library);
    let report = app.json(&format!("{TRY} --seeds 2 --faults"));
    let expected = [
        "hangs fails-under-seed hung 1 2 2 true",
        "misbehaves fails-after-fault failed 1 2 1 true",
    ];
    assert_eq!(failures(&report), expected);
    let parts = ["warning[TM410]: `misbehaves`", "after a accept in task 1", " --faults --seed 1 "];
    app.run(&format!("{TRY} --seeds 2 --faults -- --skip hangs")).assert(0, &parts);
    app.run(&format!("{TRY} --seeds 2")).assert(0, &["Clean"]);
}

#[test]
fn threads_set_an_allocator_aside_and_leave_out_a_test_that_needs_one_thread() {
    const OWN: &str = "#[global_allocator] static OWN: std::alloc::System = std::alloc::System;";
    let tests = r#"
        use tokio::{HOLDS, is_set, seed};
        #[test] fn paused() { assert!(!is_set("THREADS")) }
        #[test] fn races() { assert!(!(is_set("THREADS") && HOLDS && seed() == 2)) }
    "#;
    let app = project(UPSTREAM, &format!("{OWN}{tests}"));
    let before = app.snapshot();
    let report = app.json(&format!("{TRY} --seeds 2 --threads"));
    assert_eq!(failures(&report), ["races fails-under-seed failed 1 2 2 true"]);
    assert_eq!(report["need_one_thread"][0]["test"], "paused");
    assert_eq!(report["diagnostics"][1]["code"], "TM411");
    #[cfg(unix)]
    paste(&app, &report["failures"][0]["replay"]).assert(1, &["`races`"]);
    assert_eq!(app.snapshot(), before);

    let app = project(
        &format!("{UPSTREAM}heap = \"1\""),
        "use {heap as _, tokio as _}; #[test] fn t() {}",
    );
    app.publish("heap", "1.0.0", "", OWN);
    app.run(&format!("{TRY} --seeds 2 --threads")).assert(0, &["warning[TM412]", "1 passed"]);
}

#[test]
fn bad_input_is_refused_by_name() {
    let app = project(UPSTREAM, "#[test] fn t() { assert_ne!(tokio::seed(), 7) }");
    for count in ["0", "many"] {
        app.refuses(&format!("{TRY} --seeds {count}"), 2, &["1 or more"]);
    }
    app.refuses(&format!("{TRY} --seeds 2 --seed 1"), 2, &["cannot be used with"]);
    for flag in ["--lib", "--faults", "--threads"] {
        app.refuses(&format!("{TRY} {flag}"), 2, &["--seeds"]);
    }
    app.refuses(&format!("{TRY} --seeds 1 --departures none"), 2, &["cannot be used with"]);
    app.refuses(&format!("{TRY} --seeds 1 --test none"), 2, &["no test target named `none`"]);
    let with_seed = |line: &str| Outcome::of(tool(&app, line).env("TOKAIDO_SEED", "7"));
    with_seed(TRY).assert(2, &["TOKAIDO_SEED is set", "--seed N"]);
    with_seed(&format!("{TRY} --seeds 1")).assert(0, &["1 passed", "Clean"]);

    app.write("src/lib.rs", "pub use tokio::spawn;");
    app.run(&format!("{TRY} --seeds 1")).assert(1, &["TM404"]);
    let old = Fixture::new(UPSTREAM, "#[test] fn t() {}");
    old.refuses(&format!("{TRY} --seeds 1"), 2, &["seeds need tokaido 0.2.0 or later"]);
    old.refuses(&format!("{TRY} --seeds 1 --faults"), 2, &["need tokaido 0.3.0 or later"]);
}

#[cfg(unix)]
#[test]
fn tokaido_may_come_from_git() {
    let app =
        project("[dependencies]\nweb = \"1\"", "#[test] fn t() { assert_ne!(web::seed(), 1) }");
    app.publish("web", "1.0.0", UPSTREAM, "pub use tokio::seed;");
    let line = format!("try --git {} --seeds 1", app.commit_tokaido());
    app.run_with_git(&line).assert(1, &["fails under seed 1", "left: 1", " try --git "]);
}
