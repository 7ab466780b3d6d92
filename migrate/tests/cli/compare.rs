//! `compare`. In the miniatures, `tokio::spawn()` returns the name of the engine.

#[cfg(unix)]
use crate::fixture::Outcome;
use crate::fixture::{Fixture, UPSTREAM};

const COMPARE: &str = "compare --path ../tokaido --rounds 3";

fn program(main: &str) -> Fixture {
    let app = Fixture::new(UPSTREAM, "");
    app.write(
        "src/main.rs",
        format!("fn main() {{ let ours = tokio::spawn() != \"tokio\"; {main} }}"),
    );
    app
}

#[test]
fn a_program_that_ends_is_measured_by_itself_and_in_turns() {
    let app = program(
        "use std::io::Write;
         let log = std::fs::File::options().append(true).create(true).open(std::env::args().nth(1).unwrap());
         write!(log.unwrap(), \"{}\", u8::from(ours)).unwrap();
         let block = std::hint::black_box(vec![1_u8; if ours { 200 << 20 } else { 100 << 20 }]);
         std::thread::sleep(std::time::Duration::from_millis(20));
         drop(block);",
    );
    let before = app.snapshot();
    let report = app.run(&format!("{COMPARE} --format json -- ../log")).stdout;
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!(app.read("../log"), "01100110");
    let memory = &report["memory"];
    assert!(
        (1.8..2.1).contains(&memory["ratio"].as_f64().unwrap()) && memory["noise"] == false,
        "{memory}"
    );
    assert_eq!(report["cpu"]["samples"]["tokaido"].as_array().unwrap().len(), 3);
    assert!(report["time"]["median"]["tokio"].as_f64().unwrap() >= 0.02);
    app.run(&format!("{COMPARE} -- ../log")).assert(0, &["95% interval", "peak memory", "% more"]);
    assert_eq!(app.snapshot(), before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_is_measured_under_the_load_and_then_ended() {
    let app = program(
        "std::thread::sleep(std::time::Duration::from_millis(50));
         std::fs::write(\"../engine\", tokio::spawn()).unwrap();
         let port: u16 = std::env::args().nth(1).unwrap().parse().unwrap();
         for _ in std::net::TcpListener::bind((\"127.0.0.1\", port)).unwrap().incoming() {}",
    );
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let run = |load: &str| {
        let line = format!("{COMPARE} --format json --port {port} --load");
        let mut command = app.command(env!("CARGO_BIN_EXE_tokaido-migrate"), &line);
        Outcome::of(command.args([load, "--", &port.to_string()]))
    };
    run("true").assert(2, &["is in use"]);
    drop(listener);

    let outcome = run("cat ../engine >> ../log");
    assert_eq!(app.read("../log"), "tokiotokaidotokaidotokio".repeat(2));
    let report: serde_json::Value = serde_json::from_str(&outcome.assert(0, &[]).stdout).unwrap();
    // The tool itself is far larger, and a child starts with its parent's peak.
    assert!(
        (0.5e6..6e6).contains(&report["memory"]["median"]["tokaido"].as_f64().unwrap()),
        "{report}"
    );

    run("echo no good; exit 3").assert(2, &["on tokio, the load failed", "no good"]);
    run("test $(cat ../engine) = tokio").assert(1, &["TM401", "on tokaido only, the load failed"]);
    assert!(std::net::TcpStream::connect(("127.0.0.1", port)).is_err());
}

#[cfg(unix)]
#[test]
fn a_program_that_fails_or_never_ends_is_named() {
    program("assert!(!ours, \"a telling message\")")
        .run(COMPARE)
        .assert(1, &["TM401", "a telling message"]);
    program("loop { std::thread::park() }")
        .run(&format!("{COMPARE} --timeout 1"))
        .assert(2, &["give a `--load`"]);
}

#[test]
fn the_binary_has_to_be_clear() {
    Fixture::new(UPSTREAM, "").run(COMPARE).assert(2, &["no selected package has"]);
    let app = program("");
    app.write("src/bin/other.rs", "fn main() {}");
    app.run(COMPARE).assert(2, &["--bin", "`app`, `other`"]);
    app.run(&format!("{COMPARE} --bin third")).assert(2, &["no bin `third`"]);
    app.run("compare --rounds 1").assert(2, &["--rounds"]);
}
