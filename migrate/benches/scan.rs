//! Time and peak memory of `scan` on generated packages of growing size.
//!
//! `cargo bench -p tokaido-migrate --bench scan`, or with `-- files` for single files that are as
//! dense as the limits allow. The figures cover the whole command, with its calls to cargo.

use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;
use std::{env, fs};

const RUNS: usize = 3;
const UNITS_PER_FILE: usize = 12;
const FILES_PER_FOLDER: usize = 25;

/// Forty lines of ordinary async code, with two uses of tokio and one gate. `N` is a number.
const UNIT: &str = r#"/// Keeps the entries of shard N, and wakes the flusher when one changes.
#[derive(Debug, Default)]
pub struct ShardN<K, V> {
    entries: Mutex<HashMap<K, Vec<V>>>,
    changed: tokio::sync::Notify,
    limit: usize,
}

impl<K: Hash + Eq + Clone, V: Clone> ShardN<K, V> {
    /// Adds a value, and returns how many the key now has.
    ///
    /// It fails when the shard is full.
    pub async fn push(&self, key: K, value: V) -> Result<usize, Error> {
        let mut entries = self.entries.lock().await;
        if entries.len() >= self.limit && !entries.contains_key(&key) {
            return Err(Error::Full(format!("shard N has {} keys", entries.len())));
        }
        // The flusher reads the length, so it is told last.
        let values = entries.entry(key).or_default();
        values.push(value);
        self.changed.notify_one();
        Ok(values.len())
    }

    #[cfg(feature = "flush")]
    pub async fn flush(&self, sink: &mut impl Sink<V>) -> Result<(), Error> {
        for (_, values) in self.entries.lock().await.drain() {
            match sink.write(&values).await {
                Ok(written) if written == values.len() => {}
                Ok(_) => tokio::task::yield_now().await,
                Err(cause) => {
                    time::sleep(Duration::from_millis(N)).await;
                    return Err(cause.into());
                }
            }
        }
        Ok(())
    }
}

"#;

/// A name, the text around and in the part that repeats, how often it does, and how many such items.
const DENSE: [(&str, [&str; 3], usize, usize); 13] = [
    ("a table of bytes", ["static T: &[u8] = &[", "7,", "];"], 8_290_000, 1),
    ("a table of names", ["static T: &[u8] = &[", "a,", "];"], 749_000, 3),
    ("tables of names", ["static T: &[u8] = &[", "a,", "];"], 99_000, 25),
    ("tables of paths", ["static T: &[u8] = &[", "a::b,", "];"], 47_000, 25),
    ("empty statements", ["fn f() {", ";", "}"], 199_000, 25),
    ("blocks", ["fn f() {", "{a};", "}"], 49_000, 25),
    ("brackets", ["m! {", "(a),", "}"], 374_000, 3),
    ("macro calls", ["", "m!(a);", ""], 590_000, 1),
    ("modules", ["", "mod a{}", ""], 590_000, 1),
    ("gates", ["", "#[cfg(a)]fn a(){}", ""], 380_000, 1),
    ("imports", ["use a::{", "b,", "};"], 99_000, 12),
    ("uses", ["fn f() {", "tokio::fs::read(a);", "}"], 24_900, 2),
    ("ordinary code", ["", UNIT, ""], 11_000, 1),
];

// As in the binaries.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    if env::args().nth(1).as_deref() == Some("scan") {
        return scan_and_report_memory();
    }
    if env::args().any(|argument| argument == "files") {
        dense_files();
        return ExitCode::SUCCESS;
    }
    println!("{:>9} {:>8} {:>8}", "lines", "seconds", "peak MB");
    for lines in [250_000, 500_000, 1_000_000, 2_000_000] {
        let folder = tempfile::tempdir().unwrap();
        generate(folder.path(), lines);
        let mut runs: Vec<(f64, String)> = (0..RUNS).map(|_| measure(folder.path())).collect();
        runs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (seconds, memory) = &runs[RUNS / 2];
        println!("{lines:>9} {seconds:>8.2} {memory:>8}");
    }
    ExitCode::SUCCESS
}

fn dense_files() {
    println!("{:>18} {:>8} {:>8} {:>8}", "file", "MB", "seconds", "peak MB");
    for (name, [before, part, after], parts, items) in DENSE {
        let folder = tempfile::tempdir().unwrap();
        generate(folder.path(), 0);
        let text =
            format!("{before}{}{after}\n", part.repeat(parts)).repeat(items) + "use tokio::fs;";
        fs::write(folder.path().join("src/lib.rs"), &text).unwrap();
        let (size, (seconds, memory)) = (text.len() as f64 / 1e6, measure(folder.path()));
        println!("{name:>18} {size:>8.1} {seconds:>8.2} {memory:>8}");
    }
}

/// Each run is a process of its own, so that its peak memory is its own.
fn measure(folder: &Path) -> (f64, String) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.arg("scan").arg(folder).stdout(Stdio::null());
    let start = Instant::now();
    let output = command.output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "the scan must be whole, with findings: {said}");
    (start.elapsed().as_secs_f64(), said)
}

fn scan_and_report_memory() -> ExitCode {
    let status = tokaido_migrate::run(env::args_os().skip(1));
    let process = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = process.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kib = peak.and_then(|peak| peak.trim().trim_end_matches(" kB").parse::<u64>().ok());
    eprint!("{}", kib.map_or("unknown".to_owned(), |kib| (kib * 1024 / 1_000_000).to_string()));
    status
}

fn generate(root: &Path, lines: usize) {
    let write = |name: &str, text: &str| {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let manifest = "[package]\nname = \"big\"\nedition = \"2021\"\n[dependencies]\ntokio = \"1\"\n";
    write("Cargo.toml", manifest);
    let files: Vec<usize> = (0..lines.div_ceil(UNIT.lines().count() * UNITS_PER_FILE)).collect();
    let mut library = String::new();
    for (folder, files) in files.chunks(FILES_PER_FOLDER).enumerate() {
        library += &format!("pub mod area{folder};\n");
        let mut index = String::new();
        for file in files {
            index += &format!("pub mod part{file};\npub use part{file}::*;\n");
            let units = (0..UNITS_PER_FILE).map(|unit| {
                let number = (file * UNITS_PER_FILE + unit).to_string();
                UNIT.replace("ShardN", &format!("Shard{number}"))
                    .replace("(N)", &format!("({number})"))
            });
            let head = "use super::*;\nuse tokio::{sync::Mutex, time};\n".to_owned();
            write(&format!("src/area{folder}/part{file}.rs"), &(head + &units.collect::<String>()));
        }
        write(&format!("src/area{folder}/mod.rs"), &index);
    }
    write("src/lib.rs", &library);
}
