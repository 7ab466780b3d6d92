//! Files as people save them, broken files, and files past the limits.

use crate::fixture::{Fixture, UPSTREAM};

/// A package whose `src/bad.rs` is `content`, with a use beside it that must still be found.
fn beside(content: impl AsRef<[u8]>) -> Fixture {
    let app = Fixture::new(UPSTREAM, "mod bad;\nuse tokio::fs;");
    app.write("src/bad.rs", content);
    app
}

#[track_caller]
fn assert_incomplete(app: &Fixture, parts: &[&str]) {
    app.run("scan")
        .assert(2, parts)
        .assert(2, &["src/lib.rs:2:5", "Incomplete"])
        .assert_lacks("Clean");
}

#[test]
fn a_bom_crlf_and_a_shebang_change_nothing() {
    let plain = "\n/// é\n#[cfg(feature = \"a\")] /* é */ use tokio::fs;\nuse tokio::io; // tokaido-migrate: allow\n";
    let uses = |text: &str| Fixture::new(UPSTREAM, text).json("scan")["uses"].clone();
    let expected = uses(plain);
    assert_eq!((&expected[0]["column"], &expected[1]["accepted"]), (&35.into(), &true.into()));
    for start in ["", "\u{feff}", "#!/usr/bin/env -S run 'it", "\u{feff}#!/bin/x", "#![allow(x)]"] {
        assert_eq!(uses(&format!("{start}{}", plain.replace('\n', "\r\n"))), expected, "{start}");
    }
}

#[test]
fn closure_types_without_dyn_are_no_syntax_error() {
    let old =
        "fn f<'a, F: Fn()>(a: Box<Fn(u8) -> u8 + Send>, b: &'a FnMut(), c: &mut (Fn() + 'a)) {}";
    beside(old).run("scan").assert(1, &["1 finding."]);
}

#[test]
fn a_syntax_error_is_named_and_the_rest_is_still_found() {
    let app = beside("fn f() { let = 1; }\n#[cfg(test)] mod child;\nuse tokio::io;");
    app.write("src/bad/child.rs", "use tokio::net;");
    assert_incomplete(&app, &["TM102", "src/bad.rs:1:14", "2 ungated, 0 gated, 1 in tests"]);
    for unfinished in ["fn f() {", "const S: &str = \"", "/*", "struct", "'"] {
        assert_incomplete(&beside(unfinished), &["TM102", "src/bad.rs"]);
    }
}

#[test]
fn each_file_that_cannot_be_followed_is_named() {
    assert_incomplete(&beside(b"\n// caf\xe9"), &["TM101", "src/bad.rs:2:7", "not UTF-8"]);
    assert_incomplete(&beside("macro_rules! m { () => { mod gone; } }"), &["TM103"]);
    assert_incomplete(&beside("mod gone;"), &["TM103", "src/bad/gone.rs", "src/bad.rs:1:5"]);
    assert_incomplete(&beside("#[path = \"gone.rs\"] mod m;"), &["TM103", "src/gone.rs"]);
    assert_incomplete(&beside("include!(\"gone.rs\");"), &["TM103", "src/gone.rs"]);
    assert_incomplete(beside("").write("src/bad/mod.rs", ""), &["TM103", "two files"]);
    assert_incomplete(&beside("#[path = \"../src/lib.rs\"] mod up;"), &["TM104", "src/lib.rs"]);
    assert_incomplete(&beside("include!(\"bad.rs\");"), &["TM104"]);
    assert_incomplete(&beside("#[path = \".\"] mod folder;"), &["TM101", "not a regular file"]);
    assert_incomplete(&beside("include!(concat!(env!(\"OUT_DIR\"), \"/a.rs\"));"), &["TM106"]);
}

#[test]
fn a_gap_can_be_accepted() {
    let app = beside("include!(env!(\"GENERATED\")); // tokaido-migrate: allow");
    app.run("scan").assert(1, &["1 finding."]);
}

/// Each way to nest, as the text before, the part that repeats, the middle and the closing part.
const NESTINGS: [(&str, &str, &str, &str); 13] = [
    ("const X: u8 = ", "!", "1", ""),
    ("const X: u8 = ", "a + ", "1", ""),
    ("const X: u8 = ", "a = ", "1", ""),
    ("const X: u8 = ", "return ", "1", ""),
    ("const X: u8 = ", "|a, b| ", "1", ""),
    ("const X: u8 = ", "if a {} else ", "{}", ""),
    ("const X: u8 = a", ".f()", "", ""),
    ("const X: u8 = a", "[1]", "", ""),
    ("type X = ", "&", "u8", ""),
    ("type X = ", "A<u8, ", "u8", ">"),
    ("type X = ", "impl Fn() -> ", "u8", ""),
    ("use ", "a::", "b", ""),
    ("const X: u8 = match x { ", "a @ ", "b => 1 }", ""),
];

fn nested((before, open, middle, close): (&str, &str, &str, &str), depth: usize) -> String {
    format!("{before}{}{middle}{};", open.repeat(depth), close.repeat(depth))
}

#[test]
fn nesting_past_the_limits_is_refused() {
    let brackets =
        [("const X: u8 = ", "(", "1", ")"), ("", "mod a {", "", "}"), ("m!", "[", "", "]")];
    for nesting in NESTINGS.into_iter().chain(brackets) {
        assert_incomplete(&beside(nested(nesting, 200_000)), &["TM105", "src/bad.rs:1:"]);
    }
    let chains_in_brackets =
        nested(("const X: u8 = ", "(", "1", &format!("){}", "+ 1".repeat(9000))), 200);
    assert_incomplete(&beside(chains_in_brackets), &["TM105"]);
    assert_incomplete(&beside(" ".repeat((16 << 20) + 1)), &["TM105", "16 MiB"]);
}

#[test]
fn nesting_up_to_the_limits_overflows_no_stack() {
    for nesting in NESTINGS {
        // Each step costs one to three of the 10,000, so some depths pass and the rest are refused.
        let outcomes =
            [3_300, 4_990, 9_990].map(|depth| beside(nested(nesting, depth)).run("scan"));
        outcomes[0].assert(1, &[]);
        for outcome in outcomes.iter().filter(|outcome| outcome.status != 1) {
            outcome.assert(2, &["TM105"]);
        }
    }
    beside(nested(("const X: u8 = ", "(", "1", ")"), 256)).run("scan").assert(1, &[]);
}

#[test]
fn long_flat_code_is_within_the_limits() {
    let long =
        |before: &str, part: &str, after: &str| format!("{before}{}{after}", part.repeat(12_000));
    let flat = [
        long("const X: [u8; 9] = [", "-1, 1 << 3, A | B, |a, b| a || b, ", "];"),
        long("", "#[inline] fn f<T>(a: A<T>) -> B<T> { a }", ""),
        long("fn f() { match x {", "A | B if a < b => {}", "} }"),
    ];
    beside(flat.concat()).run("scan").assert(1, &[]);
}

#[test]
fn a_large_file_keeps_each_use_in_its_place() {
    let table =
        format!("const T: &[u8] = &[{}tokio::spawn(), 1];", "-1, ('é', b'a', \"é\"), ".repeat(100));
    let items = format!("{} fn f() {{}} use tokio::io;", "fn f(){}struct S;".repeat(50_000));
    let huge = format!("fn f() {{ {} #[cfg(test)] tokio::pin!(a); }}", "a;".repeat(110_000));
    let app =
        Fixture::new(UPSTREAM, &format!("{table}\n{items}\n{huge}\n#[cfg(test)] use tokio::fs;"));
    let report = app.json("scan");
    let places = report["uses"].as_array().unwrap().iter();
    let places: Vec<_> =
        places.map(|it| format!("{}:{} {}", it["line"], it["column"], it["gate"])).collect();
    let column = |line: &str| line[..line.find("tokio").unwrap()].chars().count() + 1;
    let expected = [
        format!("1:{} \"ungated\"", column(&table)),
        format!("2:{} \"ungated\"", column(&items)),
        format!("3:{} \"test\"", column(&huge)),
        "4:18 \"test\"".to_owned(),
    ];
    assert_eq!((places, &report["incomplete"]), (expected.to_vec(), &serde_json::json!([])));
}

#[cfg(target_os = "linux")]
#[test]
fn a_table_of_bytes_takes_little_memory() {
    use wait4::Wait4;
    let app = beside(format!("static T: &[u8] = &[{}];", "7,".repeat(2 << 20)));
    let mut command = app.command("sh", "-c");
    command.args([
        "ulimit -v 2000000 && exec \"$0\" scan > ../out",
        env!("CARGO_BIN_EXE_tokaido-migrate"),
    ]);
    let ended = command.spawn().unwrap().wait4().unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert!(ended.rusage.maxrss < 250_000_000, "{} bytes", ended.rusage.maxrss);
}

#[test]
fn a_file_that_would_take_too_much_memory_is_refused() {
    assert_incomplete(&beside(";".repeat(5_000_001)), &["TM105", "5000000 tokens"]);
    assert_incomplete(
        &beside(format!("fn f() {{{}}}", ";".repeat(1_500_000))),
        &["TM105", "one item"],
    );
    assert_incomplete(&beside("mod a;".repeat(20_001)), &["TM105", "20000 files"]);
    let import = format!("use {}::{{{}}};", "a".repeat(20_000), "b,".repeat(1000));
    assert_incomplete(&beside(import), &["TM105", "imports"]);
}

#[test]
fn a_few_files_cannot_describe_endless_modules() {
    let app = beside("#[path = \"0.rs\"] mod a;");
    for n in 0..40 {
        app.write(
            &format!("src/{n}.rs"),
            format!("#[path = \"{0}.rs\"] mod a; #[path = \"{0}.rs\"] mod b;", n + 1),
        );
    }
    assert_incomplete(app.write("src/40.rs", ""), &["TM105", "more than 1024 times"]);
}

#[test]
fn a_bad_path_package_or_manifest_is_an_error_in_every_format() {
    let app = Fixture::new(UPSTREAM, "");
    app.run("scan nowhere").assert(2, &["nowhere"]);
    app.run("scan src/lib.rs").assert(2, &["neither a folder nor a Cargo.toml"]);
    app.run("scan -p other").assert(2, &["no package `other`", "`app`"]);
    app.run("scan --format xml").assert(2, &["xml"]);
    app.write("Cargo.toml", "[package");
    for command in ["scan", "audit", "apply", "revert", "try", "compare"] {
        app.run(command).assert(2, &["Cargo.toml:1"]).assert_lacks("Clean");
        assert_eq!(app.json(command)["incomplete"][0]["code"], "TM100");
    }
}
