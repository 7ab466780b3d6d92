//! What gates a use, and how the module tree is followed.

use crate::fixture::{Fixture, UPSTREAM};

fn check(library: &str) {
    Fixture::new(UPSTREAM, library).assert_marked(&["src/lib.rs"]);
}

#[test]
fn only_a_feature_is_a_gate() {
    check(
        r#"
        #[cfg(unix)] use tokio::fs; //~ ungated fs
        #[cfg(all(windows, target_arch = "x86"))] use tokio::fs; //~ ungated fs
        #[cfg(not(feature = "a"))] use tokio::fs; //~ ungated fs
        #[cfg(not(loom))] use tokio::fs; //~ ungated fs
        #[cfg(debug_assertions)] use tokio::fs; //~ ungated fs
        #[cfg(set_by_a_build_script)] use tokio::fs; //~ ungated fs
        #[cfg(any(unix, feature = "a"))] use tokio::fs; //~ ungated fs
        #[cfg(not(test))] use tokio::fs; //~ ungated fs
        #[cfg(feature = "a")] use tokio::fs; //~ gated fs
        #[cfg(any(feature = "a", test))] use tokio::fs; //~ gated fs
        #[cfg(not(any(unix, not(feature = "a"))))] use tokio::fs; //~ gated fs
        #[cfg(loom)] use tokio::fs; //~ gated fs
        #[cfg(any())] use tokio::fs; //~ gated fs
        #[cfg(test)] use tokio::fs; //~ test fs
        #[cfg(all(test, feature = "a"))] use tokio::fs; //~ test fs
        #[cfg_attr(not(feature = "a"), cfg(test))] use tokio::fs; //~ gated fs
        #[cfg_attr(feature = "a", inline, tokio::main)] //~ gated main
        fn f() { tokio::spawn(); } //~ ungated spawn
        #[tokio::main] #[cfg(feature = "a")] fn f() {} //~ gated main
        #[test] fn t() { tokio::spawn(); } //~ test spawn
        #[tokio::test] async fn t() { tokio::spawn(); } //~ test test //~ test spawn
        "#,
    );
}

/// Code in which each `#[G]` gates the one use of `tokio::spawn`, and no use of `tokio::pin`.
const POSITIONS: &str = r#"
    #[G] impl<A, B> S<A, B> where A: X, B: Y { fn f() { tokio::spawn(); } } type T = tokio::pin;
    impl S { #[G] pub(crate) const fn f() -> R<A, B> { tokio::spawn() } const C: u8 = tokio::pin; }
    trait T { #[G] fn f(x: tokio::spawn); fn g(x: tokio::pin); }
    struct S { #[G] pub a: Map<u8, tokio::spawn>, b: tokio::pin }
    enum E { #[G] A { a: tokio::spawn }, B(tokio::pin) }
    fn f(#[G] a: tokio::spawn, b: tokio::pin) {}
    fn f() { #[G] let x = S { a } + tokio::spawn(); tokio::pin(); }
    fn f() { #[G] { tokio::spawn(); } tokio::pin(); }
    fn f() { #[G] tokio::spawn(x).await?.f(); tokio::pin(); }
    fn f() { #[G] m!(tokio::spawn); tokio::pin(); }
    fn f() { #[G] if a < b {} else { tokio::spawn() } tokio::pin(); }
    fn f() { match x { #[G] S { a } => { tokio::spawn() } _ => tokio::pin() } }
    fn f() { match x { #[G] 1 => a < tokio::spawn(), _ => tokio::pin() } }
    fn f() { S { #[G] a: tokio::spawn(), b: tokio::pin() }; }
    fn f() { #![G] tokio::spawn(); } type T = tokio::pin;
    mod m { #![G] use tokio::spawn; } use tokio::pin;
"#;

#[test]
fn a_gate_covers_its_item_and_no_more_in_code_and_in_macros() {
    for (wrap, origin) in
        [("LINE", ""), ("#[macro_export] macro_rules! m { () => { LINE } }", "macro ")]
    {
        let lines = POSITIONS.trim().lines().map(|line| {
            let line = wrap.replace("LINE", &line.replace("[G]", "[cfg(feature = \"a\")]"));
            format!("{line} //~ gated {origin}spawn //~ ungated {origin}pin\n")
        });
        check(&lines.collect::<String>());
    }
}

#[test]
fn each_branch_of_cfg_if_and_cfg_select_has_its_own_condition() {
    check(
        r#"
        cfg_if::cfg_if! {
            if #[cfg(feature = "a")] { use tokio::fs; } //~ gated fs
            else if #[cfg(unix)] { use tokio::io; } //~ ungated io
            else if #[cfg(not(test))] {}
            else { use tokio::net; } //~ test net
        }
        fn f() {
            cfg_select! {
                not(feature = "a") => tokio::spawn(), //~ ungated spawn
                _ => { tokio::pin!(x) } //~ gated pin
            }
        }
        "#,
    );
}

#[test]
fn macros_pass_gates_on() {
    check(
        r#"
        macro_rules! cfg_net { ($($item:item)*) => { $(#[cfg(feature = "net")] $item)* } }
        macro_rules! cfg_tcp { ($($item:item)*) => { cfg_net! { $($item)* } } }
        macro_rules! half { ($item:item) => { #[cfg(feature = "net")] $item $item } }
        cfg_net! { use tokio::net; } //~ gated net
        cfg_tcp! { use tokio::net; } //~ gated net
        half! { use tokio::net; } //~ ungated net
        feature! { #![feature = "net"] use tokio::net; } //~ gated net

        macro_rules! called_under_a_gate { () => { tokio::spawn(); called_under_a_gate!() } } //~ gated macro spawn
        macro_rules! called_outside { () => { tokio::spawn() } } //~ ungated macro spawn
        macro_rules! never_called { () => { tokio::spawn() } } //~ ungated macro spawn
        #[macro_export] macro_rules! exported { () => { tokio::spawn() } } //~ ungated macro spawn
        #[cfg(feature = "a")] fn f() { called_under_a_gate!(); called_outside!(); exported!(); }
        fn g() { called_outside!(); }

        macro_rules! renamed { () => { tokio::spawn() } } //~ ungated macro spawn
        pub(crate) use renamed as alias;
        #[cfg(test)] fn f() { renamed!(); }
        fn h() { alias!(); }
        "#,
    );
}

#[test]
fn modules_are_found_where_rustc_finds_them_and_inherit_their_gates() {
    let library = r#"
        #[cfg(feature = "a")] mod flat;
        mod folder;
        mod inner_gate;
        mod inline { mod r#async; #[path = "p.rs"] mod q; }
        #[path = "../odd näme/x.rs"] mod moved;
        #[cfg_attr(feature = "a", path = "on.rs")] #[cfg_attr(unix, path = "off.rs")] mod choice;
        #[cfg(test)] #[path = "twice.rs"] mod once;
        #[cfg(feature = "a")] mod twice;
        #[cfg(any())] mod never_written;
        cfg_if! { if #[cfg(test)] { mod in_cfg_if; } }
        macro_rules! modules { ($($name:ident),*) => { $(#[cfg(feature = "a")] mod $name;)* } }
        modules!(by_macro);
        macro_rules! prelude { () => { #[cfg(test)] mod at_the_call; } }
        mod caller { outer! { prelude!(); } }
        include!("parts/items.rs");
        #[cfg(test)] fn f() { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/expression.rs")) }
    "#;
    let app = Fixture::new(UPSTREAM, library);
    let files = [
        ("src/flat.rs", "gated", "mod child; #[path = \"beside.rs\"] mod b; mod i { mod j; }"),
        ("src/flat/child.rs", "gated", ""),
        ("src/flat/i/j.rs", "gated", ""),
        ("src/beside.rs", "gated", ""),
        ("src/folder/mod.rs", "ungated", "mod child;"),
        ("src/folder/child.rs", "ungated", ""),
        ("src/inner_gate.rs", "gated", "#![cfg(feature = \"a\")]"),
        ("src/inline/async.rs", "ungated", ""),
        ("src/inline/p.rs", "ungated", ""),
        ("odd näme/x.rs", "ungated", "mod sibling;"),
        ("odd näme/sibling.rs", "ungated", ""),
        ("src/on.rs", "gated", ""),
        ("src/off.rs", "ungated", ""),
        ("src/twice.rs", "gated", ""),
        ("src/in_cfg_if.rs", "test", ""),
        ("src/by_macro.rs", "gated", ""),
        ("src/caller/at_the_call.rs", "test", ""),
        ("src/parts/items.rs", "ungated", "mod near;"),
        ("src/parts/near.rs", "ungated", ""),
    ];
    for (file, gate, head) in files {
        app.write(file, format!("{head}\nuse tokio::fs; //~ {gate} fs"));
    }
    app.write("expression.rs", "tokio::spawn(x) //~ test spawn")
        .write("src/orphan.rs", "use tokio::fs;");
    app.assert_marked(&[&files.map(|(file, ..)| file)[..], &["expression.rs"]].concat());
}

#[test]
fn each_kind_of_target_has_its_gate() {
    let rest = "[features]\ncli = []\n[[bin]]\nname = \"tool\"\nrequired-features = [\"cli\"]\n\
        [build-dependencies]\ntokio = \"1\"\n";
    let app = Fixture::new(&format!("{UPSTREAM}{rest}"), "");
    let files = [
        ("src/main.rs", "ungated"),
        ("src/bin/tool.rs", "gated"),
        ("tests/t.rs", "test"),
        ("benches/b.rs", "test"),
        ("examples/e/main.rs", "test"),
        ("build.rs", "test"),
    ];
    for (file, gate) in files {
        app.write(file, format!("use tokio::fs; //~ {gate} fs"));
    }
    app.assert_marked(&files.map(|(file, _)| file));
}

#[test]
fn a_dependency_must_be_optional_when_every_use_is_gated() {
    let library = "#[cfg(feature = \"b\")] use tokio::fs;";
    Fixture::new(UPSTREAM, library).run("scan").assert(1, &["error[TM004]", "Cargo.toml:6:1"]);
    Fixture::new("[target.'cfg(loom)'.dependencies]\ntokio = \"1\"", library)
        .run("scan")
        .assert(0, &[]);
    Fixture::new(UPSTREAM, "#[cfg(test)] use tokio::fs;")
        .run("scan")
        .assert(0, &["warning[TM005]"]);

    let optional = "[dependencies]\ntokio = { version = \"1\", optional = true }\n[features]\n\
        a = [\"dep:tokio\"]\nb = [\"a\"]\nstrong = [\"tokio/rt\"]\nweak = [\"tokio?/rt\"]\n";
    let app = Fixture::new(optional, library);
    app.run("scan").assert(0, &["Clean"]);
    assert_eq!(
        app.json("scan")["dependencies"][0]["enabled_by"],
        serde_json::json!(["a", "b", "strong"])
    );
}
