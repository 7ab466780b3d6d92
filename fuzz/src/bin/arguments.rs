//! The arguments of `#[main]` and `#[test]`, as words between spaces.

#![no_main]

// A crate of procedural macros can export nothing else, so its parser is compiled in.
#[path = "../../../compat/macros/src/crate_path.rs"]
mod crate_path;
#[allow(dead_code)]
#[path = "../../../compat/macros/src/options/mod.rs"]
mod options;

use options::{Attribute, Flavor, Options, Runtimes};

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(crate_path::is_path(&crate_path::from_attribute(Some(text))));
    let tokens: Vec<String> = text.split_whitespace().map(str::to_owned).collect();
    for attribute in [Attribute::Main, Attribute::Test] {
        for runtimes in [Runtimes::None, Runtimes::SingleThreaded, Runtimes::All] {
            check(attribute, runtimes, &tokens);
        }
    }
});

/// They are refused at one of their tokens, or ask for a runtime that can be built.
fn check(attribute: Attribute, runtimes: Runtimes, tokens: &[String]) {
    match Options::parse(attribute, runtimes, tokens) {
        Err(mistake) => assert!(mistake.at.is_none_or(|at| at < tokens.len())),
        Ok(options) => {
            let is_pool = options.flavor(attribute) == Flavor::MultiThread;
            assert!(runtimes == Runtimes::All || runtimes == Runtimes::SingleThreaded && !is_pool);
            assert!(options.worker_threads.is_none_or(|count| is_pool && count.value > 0));
            assert!(options.start_paused.is_none() || !is_pool);
            assert!(options.crate_path.is_none_or(|path| crate_path::is_path(&path.value)));
        }
    }
}
