//! Makes a random program from a seed, runs it, and prints what it could observe.
//!
//! This is built on upstream tokio and on tokaido, and `scripts/differential.py` compares the two
//! outputs. So a program reports only what tokio promises, or what no timing can change. It takes
//! the seed and an empty folder, and runs on Linux.

mod channels;
mod copies;
mod crowds;
mod ends;
mod files;
mod nesting;
mod setting;
mod shutdowns;
mod system;
mod timers;

use fastrand::Rng;

type Program = fn(&mut Rng);

/// The kinds of program. Consecutive seeds take them in turn.
const KINDS: [(&str, Program); 10] = [
    ("copies", copies::run),
    ("files", files::run),
    ("timers", timers::run),
    ("copies", copies::run),
    ("channels", channels::run),
    ("crowds", crowds::run),
    ("nesting", nesting::run),
    ("copies", copies::run),
    ("files", files::run),
    ("shutdowns", shutdowns::run),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [seed, folder] = &arguments[..] else { panic!("give a seed and an empty folder") };
    let seed: u64 = seed.parse().expect("the seed is not a number");
    std::env::set_current_dir(folder).expect("the folder cannot be entered");
    let (kind, run) = KINDS[(seed % KINDS.len() as u64) as usize];
    same("kind", kind);
    run(&mut Rng::with_seed(seed));
}

/// Reports a value that has to be the same on both runtimes.
fn same(what: impl std::fmt::Display, value: impl std::fmt::Debug) {
    println!("same\t{what}\t{value:?}");
}

/// Reports a count of threads or descriptors, of which tokaido may need a few more.
fn about(what: &str, count: usize) {
    println!("about\t{what}\t{count}");
}

/// What can be compared of a result: the wording of an error is no promise.
fn outcome<T>(result: std::io::Result<T>) -> Result<T, std::io::ErrorKind> {
    result.map_err(|error| error.kind())
}

/// The length and the hash of some bytes.
fn digest(bytes: &[u8]) -> (usize, u64) {
    use std::hash::{DefaultHasher, Hasher};

    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    (bytes.len(), hasher.finish())
}

/// A length of up to `1 << bits`. Each order of magnitude is as likely, and so are round numbers.
fn length(rng: &mut Rng, bits: u32) -> usize {
    let most = 1 << rng.u32(0..=bits);
    if rng.u8(..4) == 0 { most } else { rng.usize(1..=most) }
}

fn noise(rng: &mut Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    rng.fill(&mut bytes);
    bytes
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
