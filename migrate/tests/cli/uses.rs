//! What counts as a use, and what is reached through one.

use crate::fixture::{Fixture, PATCH, RENAMED, UPSTREAM};

fn check(library: &str) {
    Fixture::new(UPSTREAM, library).assert_marked(&["src/lib.rs"]);
}

#[test]
fn every_written_path_is_a_use_at_the_line_of_its_first_token() {
    check(
        r#"
        use tokio::{ //~ ungated fs::File io::AsyncRead io::AsyncWrite
            fs::File as F,
            io::{AsyncRead, AsyncWrite},
        };
        use {std::fmt,
            tokio::net, ::tokio::time::*}; //~ ungated net //~ ungated time::*
        extern crate tokio; //~ ungated tokio
        struct S(Vec<tokio::sync::Mutex<u8>>); //~ ungated sync::Mutex
        impl<T> ::tokio::io::AsyncSeek for T {} //~ ungated io::AsyncSeek
        #[tokio::main(flavor = "current_thread")] //~ ungated main
        async fn main() {
            tokio::select! { //~ ungated select
                _ = tokio::signal::ctrl_c() => ::tokio::spawn(x), //~ ungated signal::ctrl_c //~ ungated spawn
            }
            assert!(matches!(x, tokio::io::ErrorKind::Other)); //~ ungated io::ErrorKind::Other
            <tokio::sync::Notify as Default>::default(); //~ ungated sync::Notify
            tokio::sync::mpsc::channel::<tokio::task::Id>(1); //~ ungated sync::mpsc::channel //~ ungated task::Id
        }
        #[bound(tokio::io::Empty)] struct T; //~ ungated io::Empty
        "#,
    );
}

#[test]
fn comments_strings_and_other_names_are_not_uses() {
    check(
        r##"
        //! tokio::spawn
        /// ```
        /// tokio::spawn(x);
        /// ```
        #[doc = "tokio::spawn"]
        fn f(tokio: u8) { /* tokio::a /* tokio::b */ tokio::c */
            let _ = ("// tokio::spawn", r#"" tokio::spawn"#, '"', tokio, x.tokio, rocket::tokio::spawn);
            m!(tokio, x.tokio::<u8>(), rocket::tokio::spawn, tokio_util::codec, stringify!(tokio::a));
            let _ = ("//", tokio::spawn); //~ ungated spawn
        }
        macro_rules! m { (tokio::a) => { $crate::tokio::spawn(); $tokio::spawn() } }
        "##,
    );
}

#[test]
fn a_local_module_named_tokio_hides_the_crate_only_where_it_is_in_scope() {
    check(
        r#"
        mod tokio { pub fn spawn() { tokio::spawn(); } } //~ ungated spawn
        pub use tokio::spawn;
        fn f() { tokio::spawn(); m!(tokio::spawn); ::tokio::spawn(); } //~ ungated spawn
        mod glob { use super::*; fn f() { tokio::spawn(); } }
        mod import { use crate::tokio; fn f() { tokio::spawn(); } }
        mod private { mod a { mod tokio {} } use a::*; fn f() { tokio::spawn(); } } //~ ungated spawn
        mod block { fn f() { mod tokio {} tokio::a(); } fn g() { tokio::spawn(); } } //~ ungated spawn
        mod value { fn tokio() { tokio::spawn(); } } //~ ungated spawn
        mod gated {
            #[cfg(feature = "own")] mod tokio {}
            #[cfg(feature = "own")] use tokio::Own;
            fn f() { tokio::spawn(); } //~ ungated spawn
        }
        "#,
    );
}

#[test]
fn items_include_what_is_reached_through_an_import() {
    check(
        r#"
        use tokio::task; //~ ungated task task::spawn_blocking task::spawn_local task::yield_now
        pub use tokio::sync as s; //~ ungated sync sync::mpsc sync::mpsc::channel
        use tokio::time::*; //~ ungated time::* time::Instant::now time::sleep
        use tokio::pin; //~ ungated pin
        fn timeout() {}
        fn f() { task::spawn_blocking(f); m!(task::yield_now()); sleep(Instant::now()); timeout(); pin::Pin::new(x); }
        mod a { use super::*; fn f() { task::spawn_local(x); } }
        mod b { use crate::s::mpsc; fn f() { mpsc::channel(1); task::unrelated(); } }
        mod c {
            #[cfg(unix)] use tokio::fs; //~ ungated fs fs::read
            #[cfg(not(unix))] use std::fs;
            #[cfg(not(unix))] fn f() { fs::soft_link(); }
            fn g() { fs::read(); }
        }
        use tokio as t; //~ ungated tokio net::TcpStream
        type T = t::net::TcpStream;
        mod cycle { pub use self::a::*; mod a { pub use super::*; pub use super::task as task; } fn f() { task::x(); } }
        "#,
    );
}

#[test]
fn the_list_is_the_same_under_any_key_and_on_each_runtime() {
    let library = "use KEY::task; fn f() { task::spawn_blocking(f); }";
    let cases = [
        (UPSTREAM.to_owned(), "tokio", "upstream", 1),
        (RENAMED.to_owned(), "tokio", "tokaido", 0),
        (format!("{UPSTREAM}{PATCH}"), "tokio", "stand-in", 0),
        (format!("[dependencies]\ntokio = \"~1.47\"\n{PATCH}"), "tokio", "upstream", 1),
        ("[dependencies]\nmy-rt = { package = \"tokio\", version = \"1\" }".into(), "my_rt", "upstream", 1),
        ("[dependencies]\ntokaido.path = \"../tokaido\"".into(), "tokaido", "tokaido", 0),
        ("[dependencies]\ntokio.path = \"../tokaido/compat/tokio\"".into(), "tokio", "stand-in", 0),
        ("[target.'cfg(unix)'.dependencies]\ntokio = \"1\"".into(), "tokio", "upstream", 1),
        ("[dependencies]\nrt.workspace = true\n[workspace.dependencies]\nrt = { package = \"tokio\", version = \"1\" }".into(), "rt", "upstream", 1),
    ];
    for (manifest, key, runtime, status) in cases {
        let app = Fixture::new(&manifest, &library.replace("KEY", key));
        assert_eq!(app.listing(""), "src/lib.rs:1 ungated task task::spawn_blocking", "{manifest}");
        assert_eq!(app.json("scan")["dependencies"][0]["runtime"], runtime, "{manifest}");
        app.run("scan").assert(status, &["TM001"]);
    }
}

#[test]
fn another_package_under_the_key_tokio_is_not_tokio() {
    let manifest = "[dependencies]\ntokio = { package = \"other\", version = \"1\" }";
    assert_eq!(Fixture::new(manifest, "use tokio::spawn;").listing(""), "");
}

#[test]
fn a_lockfile_that_keeps_the_patch_out_leaves_the_uses_on_upstream() {
    let app = Fixture::new("[dependencies]\ntokio = \"=1.47.1\"\n", "use tokio::spawn;");
    app.cargo("generate-lockfile");
    app.package(".", "app", &format!("{UPSTREAM}{PATCH}"), "use tokio::spawn;");
    app.run("scan").assert(1, &["error[TM001]"]);
}

#[test]
fn generated_code_is_read_although_its_crate_has_no_tokio() {
    let library = r##"
        mod tokio {}
        fn expand() {
            quote::quote! {
                use tokio::task; //~ ungated generated task task::yield_now
                #visibility fn f() { task::yield_now(); #path::tokio::spawn(); #tokio::spawn(); }
                #(#attributes)* ::tokio::spawn(x); //~ ungated generated spawn
                #attribute ::tokio::time::#name(x); //~ ungated generated time
                tokio::#name(x); //~ ungated generated tokio
                #[cfg(feature = "net")] fn g() { tokio::net::lookup_host(); } //~ gated generated net::lookup_host
                #[tokio::test] async fn h() {} //~ test generated test
                mod not_a_file_of_this_crate;
            };
            quote_spanned!(span=> tokio::join!()); //~ ungated generated join
            #[cfg(feature = "a")] let _ = parse_quote!(tokio::spawn); //~ gated generated spawn
        }
    "##;
    let app = Fixture::new("[lib]\nproc-macro = true\n", library);
    app.assert_marked(&["src/lib.rs"]);
    app.run("scan").assert(1, &["`app` generates it"]);
}

#[test]
fn deps_finds_what_a_proc_macro_behind_a_facade_generates() {
    let manifest = "[dependencies]\ntokio = \"1\"\nfacade = \"1\"\nextra = { version = \"1\", optional = true }\n";
    let app = Fixture::new(manifest, "#[cfg(feature = \"extra\")] use tokio::net;");
    let generator = "#[cfg(feature = \"on\")] fn a() { quote!(tokio::spawn); }\n\
        #[cfg(feature = \"off\")] fn b() { quote!(tokio::pin); }\n#[cfg(test)] mod left_out;";
    app.publish(
        "facade",
        "1.0.0",
        "[dependencies]\nderive = { version = \"1\", features = [\"on\"] }",
        "",
    )
    .publish(
        "derive",
        "1.0.0",
        "[lib]\nproc-macro = true\n[features]\non = []\noff = []",
        generator,
    )
    .publish("extra", "1.0.0", "[lib]\nproc-macro = true", "fn a() { quote!(tokio::join); }");
    let before = app.snapshot();

    assert_eq!(app.listing(""), "src/lib.rs:1 gated net");
    assert_eq!(
        app.listing("--deps"),
        "src/lib.rs:1 gated net\n\
         ../registry/derive-1.0.0/src/lib.rs:1 ungated generated spawn\n\
         ../registry/derive-1.0.0/src/lib.rs:2 gated generated pin\n\
         ../registry/extra-1.0.0/src/lib.rs:1 gated generated join"
    );
    app.run("scan --deps").assert(1, &["`derive` generates it"]).assert_lacks("TM004");
    assert_eq!(app.snapshot(), before);
}

#[test]
fn deps_reads_a_module_that_is_named_target() {
    let app = Fixture::new("[dependencies]\nderive = \"1\"\n", "");
    app.publish("derive", "1.0.0", "[lib]\nproc-macro = true", "mod target;");
    app.write("../registry/derive-1.0.0/src/target/mod.rs", "fn a() { quote!(tokio::spawn); }");
    assert_eq!(
        app.listing("--deps"),
        "../registry/derive-1.0.0/src/target/mod.rs:1 ungated generated spawn"
    );
}

#[test]
fn operators_and_the_hidden_support_module_are_supported() {
    let library = "use tokio::macros::support::Pin; fn f() { tokio::time::Instant::add(a, b); }";
    let report = Fixture::new(UPSTREAM, library).json("scan");
    assert_eq!([0, 1].map(|index| &report["uses"][index]["supported"]), [true, true]);
}

#[test]
fn deps_that_cannot_be_had_make_the_scan_incomplete() {
    let app = Fixture::new("[dependencies]\ntokio = \"1\"\nabsent = \"1\"", "use tokio::spawn;");
    app.run("scan --deps").assert(2, &["absent", "cargo fetch", "1 ungated"]);
}
