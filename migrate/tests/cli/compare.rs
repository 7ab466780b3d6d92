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
        .assert(2, &["give a `--url` or a `--load`"]);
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

#[test]
fn the_baseline_is_the_newest_tokio_that_fits_or_the_one_that_is_named() {
    let app = program("");
    app.cargo("generate-lockfile");
    app.cargo("update tokio --precise 1.47.1");
    let (before, line) = (app.snapshot(), format!("{COMPARE} --profile dev"));
    app.run(&format!("{line} -- --flag"))
        .assert(0, &["Against tokio 1.55.0, with the profile `dev`, on ", "Command: app --flag"]);
    assert_eq!(app.json(&format!("{line} --tokio 1.47"))["tokio"], "1.47.1");
    app.run(&format!("{line} --tokio 1.2.3")).assert(2, &["cannot build on tokio `=1.2.3`"]);
    assert_eq!(app.snapshot(), before);

    app.publish("tokio", "1.47.5", "", "pub fn spawn() -> &'static str { \"tokio\" }");
    app.publish("old", "1.0.0", "[dependencies]\ntokio = \"~1.47\"", "");
    app.write("Cargo.toml", app.read("Cargo.toml") + "old = \"1\"");
    assert_eq!(app.json(&line)["tokio"], "1.47.5");
}

/// A script plays `oha`: it notes its arguments, and gives the results that the test has laid out for
/// the engine that is serving. They have the form of oha 1.17's.
#[cfg(target_os = "linux")]
#[test]
fn a_server_gets_its_cpu_per_request_its_latency_its_rate_and_its_errors() {
    use std::os::unix::fs::PermissionsExt;

    use serde_json::{Value, json};

    let app = program(
        "std::fs::write(\"../engine\", tokio::spawn()).unwrap();
         let port: u16 = std::env::args().nth(1).unwrap().parse().unwrap();
         let _listener = std::net::TcpListener::bind((\"127.0.0.1\", port)).unwrap();
         loop {
             let _ = std::fs::remove_file(\"../request\");
             std::thread::sleep(std::time::Duration::from_millis(5));
         }",
    );
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let url = format!("http://127.0.0.1:{port}/");
    let run = |flags: &str, path: &str| {
        let line = format!("{COMPARE} --profile dev --url {url} {flags} -- {port}");
        let mut command = app.command(env!("CARGO_BIN_EXE_tokaido-migrate"), &line);
        Outcome::of(command.env("PATH", path))
    };
    run("", "").assert(2, &["needs the load generator `oha`", "cargo install"]);

    let script = "#!/bin/sh
        [ \"$1\" = --help ] && exec echo --output-format
        echo \"$@\" > ../arguments; touch ../request
        while [ -e ../request ]; do sleep 0.01; done
        for output; do :; done; cp ../$(cat ../engine).json \"$output\"";
    app.write("../bin/oha", script);
    std::fs::set_permissions(app.path("../bin/oha"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", app.path("../bin").display(), std::env::var("PATH").unwrap());
    let lay_out = |engine: &str, p50: f64, statuses: Value, errors: Value| {
        let results = json!({
            "summary": { "total": 2.0 }, "latencyPercentiles": { "p50": p50, "p99": 0.004 },
            "statusCodeDistribution": statuses, "errorDistribution": errors,
        });
        app.write(&format!("../{engine}.json"), results.to_string());
    };
    lay_out("tokio", 0.002, json!({"200": 1000}), json!({}));
    lay_out("tokaido", 0.001, json!({"200": 700, "304": 100, "404": 100}), json!({"timeout": 100}));

    let outcome = run("--rate 450 --format json", &path);
    let report: Value = serde_json::from_str(&outcome.assert(0, &[]).stdout).unwrap();
    assert!(app.read("../arguments").contains(&format!("-q 450 --latency-correction {url}")));
    let figure = |row: &str, key: &str| report[row][key].as_f64().unwrap();
    for (row, key, expected) in [
        ("p50", "ratio", 0.5),
        ("p99", "high", 1.0),
        ("rate", "low", 0.9),
        ("errors", "difference", 0.2),
    ] {
        assert!((figure(row, key) - expected).abs() < 1e-9, "{row}: {report}");
    }
    let cpu = |row: &str| report[row]["median"]["tokio"].as_f64().unwrap();
    assert!((cpu("cpu_per_request") * 1000.0 / cpu("cpu") - 1.0).abs() < 1e-9, "{report}");
    assert_eq!(report["diagnostics"].as_array().unwrap().len(), 1, "{report}");

    run("--rate 5000", &path).assert(
        0,
        &[
            "warning[TM408]: on tokaido, 600 of 3000 requests failed",
            "status 404: 300",
            "timeout: 300",
            "TM409",
            "CPU per request",
            "50% less",
            "Load: oha -z 3s",
        ],
    );
    lay_out("tokaido", 0.0, json!({}), json!({"connection refused": 9}));
    run("", &path).assert(1, &["on tokaido only, no request got a response", "connection refused"]);
}

#[test]
fn the_flags_for_a_server_have_to_fit_together() {
    let app = program("");
    for (flags, said) in [
        ("--url localhost:80", "a whole URL"),
        ("--rate 10", "--url"),
        ("--port 80", "--load"),
        ("--url http://localhost/ --rate 0", "--rate"),
        ("--url http://localhost/ --load true", "cannot be used with"),
    ] {
        app.run(&format!("{COMPARE} {flags}")).assert(2, &[said]);
    }
}

#[test]
fn the_help_lists_only_the_flags_for_servers_under_that_heading() {
    let help = Fixture::new(UPSTREAM, "").run("compare -h");
    help.assert(0, &["--format", "--offline"]);
    let (_, servers) = help.stdout.split_once("\nServers:\n").unwrap();
    let flags: Vec<&str> = servers.lines().filter_map(|it| it.split_whitespace().next()).collect();
    assert_eq!(flags, ["--url", "--rate", "--duration", "--connections"]);
}
