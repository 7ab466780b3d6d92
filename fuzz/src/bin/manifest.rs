#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| tokaido_migrate::fuzzing::manifest(text));
