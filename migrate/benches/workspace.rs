//! Time of `audit` and `apply` on a generated workspace of 50 members and 500 dependencies.
//!
//! `cargo bench -p tokaido-migrate --bench workspace`. The figures cover the whole command, with its
//! calls to cargo. A folder stands for crates.io, and a miniature for tokaido.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use fastrand::Rng;

const MEMBERS: usize = 50;
const DEPENDENCIES: usize = 500;
const RUNS: usize = 3;

fn main() {
    let folder = tempfile::tempdir().unwrap();
    generate(folder.path());
    let app = folder.path().join("app");
    let run = |program: &str, line: &str, status: i32| {
        let mut command = Command::new(program);
        command.args(line.split(' ')).current_dir(&app).stdout(Stdio::null());
        let start = Instant::now();
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}: {output:?}");
        start.elapsed().as_secs_f64()
    };
    run(env!("CARGO"), "generate-lockfile", 0);
    let steps = [("audit", 1), ("apply --path ../tokaido", 0), ("revert", 0)];
    let round =
        |_| steps.map(|(line, status)| run(env!("CARGO_BIN_EXE_tokaido-migrate"), line, status));
    let rounds: Vec<[f64; 3]> = (0..RUNS).map(round).collect();
    for (index, (line, _)) in steps.iter().enumerate() {
        let mut seconds: Vec<f64> = rounds.iter().map(|round| round[index]).collect();
        seconds.sort_by(f64::total_cmp);
        println!("{:>6.2} s  {line}", seconds[RUNS / 2]);
    }
}

fn generate(top: &Path) {
    let write = |name: &str, text: &str| {
        let path = top.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let package = |folder: &str, name: &str, version: &str, rest: &str| {
        let head =
            format!("[package]\nname = \"{name}\"\nversion = \"{version}\"\nedition = \"2021\"");
        write(&format!("{folder}/Cargo.toml"), &format!("{head}\n{rest}"));
        write(&format!("{folder}/src/lib.rs"), "");
        write(&format!("{folder}/.cargo-checksum.json"), r#"{"files":{}}"#);
    };
    write(
        ".cargo/config.toml",
        "source.crates-io.replace-with = 'local'\nsource.local.directory = 'registry'",
    );
    write("app/Cargo.toml", "[workspace]\nmembers = ['m*']\nresolver = '2'\n");
    package("registry/tokio", "tokio", "1.47.1", "");
    package("tokaido", "tokaido", "0.1.0", "");
    package("tokaido/compat/tokio", "tokio", "1.999.0", "[dependencies]\ntokaido.path = '../..'");

    let mut rng = Rng::with_seed(1);
    for number in 0..DEPENDENCIES {
        let later = rng.choose_multiple(number + 1..DEPENDENCIES, 6);
        let tables = tables(&mut rng, &later, "");
        package(&format!("registry/d{number}"), &format!("d{number}"), "1.0.0", &tables);
    }
    for number in 0..MEMBERS {
        let needs: Vec<usize> = (number..DEPENDENCIES).step_by(MEMBERS).collect();
        let siblings = rng.choose_multiple(0..number, 3).into_iter();
        let siblings: String = siblings.map(|it| format!("m{it}.path = '../m{it}'\n")).collect();
        let tables = tables(&mut rng, &needs, &siblings) + "[dev-dependencies]\ntokio = '1'\n";
        package(&format!("app/m{number}"), &format!("m{number}"), "0.1.0", &tables);
    }
}

/// A third of `needs` are optional. One package in five names tokio, and another may by a feature.
fn tables(rng: &mut Rng, needs: &[usize], more: &str) -> String {
    let (mut text, mut features) = (format!("[dependencies]\n{more}"), String::new());
    if let kind @ (0 | 1) = rng.u8(..5) {
        let _ = writeln!(text, "tokio = {{ version = '1', optional = {} }}", kind == 1);
    }
    for (index, need) in needs.iter().enumerate() {
        let _ = writeln!(text, "d{need} = {{ version = '1', optional = {} }}", index % 3 == 0);
        let _ = write!(features, "'d{need}/extra', ");
    }
    format!("{text}[features]\nextra = [{features}]\n")
}
