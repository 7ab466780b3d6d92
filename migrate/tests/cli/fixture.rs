//! A workspace in `app/`, beside a registry and a miniature of tokaido's repository.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const APPLY: &str = "apply --path ../tokaido";
pub const UPSTREAM: &str = "[dependencies]\ntokio = \"1\"\n";
pub const RENAMED: &str =
    "[dependencies]\ntokio = { package = \"tokaido\", path = \"../tokaido\" }\n";
pub const PATCH: &str = "[patch.crates-io]\ntokio = { path = \"../tokaido/compat/tokio\" }\n";

pub struct Fixture {
    folder: TempDir,
}

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn manifest(name: &str, version: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"{version}\"\nedition = \"2021\"\n{rest}")
}

impl Fixture {
    /// A package `app` with `rest` at the end of its manifest, and this `src/lib.rs`.
    pub fn new(rest: &str, library: &str) -> Self {
        let fixture = Self::empty();
        fixture.package(".", "app", rest, library);
        fixture
    }

    pub fn empty() -> Self {
        let folder = tempfile::Builder::new().prefix("tōkaidō (test) ").tempdir().unwrap();
        let fixture = Self { folder };
        let config = "[source.crates-io]\nreplace-with = \"local\"\n[source.local]\ndirectory = \"registry\"\n";
        fixture.write("../.cargo/config.toml", config);
        let library = |engine| format!("pub fn spawn() -> &'static str {{ \"{engine}\" }}");
        for version in ["0.2.25", "1.47.1", "1.55.0"] {
            fixture.publish(
                "tokio",
                version,
                "[features]\nrt = []\nfull = [\"rt\"]\n",
                &library("tokio"),
            );
        }
        let features = "[features]\ndefault = [\"std\"]\nstd = []\nportable = []\nrt = [\"std\"]\ntest-util = [\"rt\"]\nfull = [\"rt\"]\n";
        fixture.package("../tokaido", "tokaido", features, &library("tokaido"));
        let stand_in = "[dependencies]\ntokaido = { path = \"../..\", default-features = false, features = [\"std\"] }\n\
            [features]\ntokaido = []\nrt = [\"tokaido/rt\"]\nfull = [\"tokaido/full\"]\n";
        fixture.write("../tokaido/compat/tokio/Cargo.toml", manifest("tokio", "1.999.0", stand_in));
        fixture.write("../tokaido/compat/tokio/src/lib.rs", "pub use tokaido::*;");
        fixture
    }

    pub fn path(&self, name: &str) -> PathBuf {
        // On macOS the temporary folder is behind a link.
        let top = if cfg!(unix) {
            self.folder.path().canonicalize().unwrap()
        } else {
            self.folder.path().into()
        };
        name.strip_prefix("../").map_or_else(|| top.join("app").join(name), |name| top.join(name))
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path: PathBuf = self.path(name).components().collect();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn package(&self, folder: &str, name: &str, rest: &str, library: &str) -> &Self {
        self.write(&format!("{folder}/Cargo.toml"), manifest(name, "0.1.0", rest));
        self.write(&format!("{folder}/src/lib.rs"), library)
    }

    /// Adds a release to the registry.
    pub fn publish(&self, name: &str, version: &str, rest: &str, library: &str) -> &Self {
        let folder = format!("../registry/{name}-{version}");
        self.write(&format!("{folder}/Cargo.toml"), manifest(name, version, rest));
        self.write(&format!("{folder}/.cargo-checksum.json"), r#"{"files":{}}"#);
        self.write(&format!("{folder}/src/lib.rs"), library)
    }

    /// Every file of the workspace, but for what cargo has built.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        self.snapshot_of("")
    }

    pub fn snapshot_of(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        fn walk(folder: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.ends_with("target") || path.ends_with("home") {
                    continue;
                } else if path.is_dir() {
                    walk(&path, files);
                } else {
                    files.insert(path.clone(), fs::read(path).unwrap());
                }
            }
        }
        let mut files = BTreeMap::new();
        walk(&self.path(folder), &mut files);
        files
    }

    pub fn command(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(line.split_whitespace()).current_dir(self.path(""));
        command.env("CARGO_HOME", self.path("../home")).env("CARGO_NET_OFFLINE", "true");
        for name in [
            "CLICOLOR_FORCE",
            "NO_COLOR",
            "GITHUB_WORKSPACE",
            "RUSTFLAGS",
            "CARGO_BUILD_TARGET",
            "CARGO_TARGET_DIR",
            "TOKAIDO_SEED",
            "TOKAIDO_STRICT",
            "TOKAIDO_TRACE",
        ] {
            command.env_remove(name);
        }
        command
    }

    pub fn cargo(&self, line: &str) {
        let outcome = Outcome::of(&mut self.command(env!("CARGO"), line));
        assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    }

    pub fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(env!("CARGO_BIN_EXE_tokaido-migrate"), line))
    }

    /// Checks that the command ends with `status`, says each of `parts`, and changes no file.
    #[track_caller]
    pub fn refuses(&self, line: &str, status: i32, parts: &[&str]) {
        let before = self.snapshot();
        self.run(line).assert(status, parts).assert_lacks("Wrote");
        assert_eq!(self.snapshot(), before);
    }

    /// Runs git in `folder`, and returns what it prints.
    #[cfg(unix)]
    #[track_caller]
    pub fn git(&self, folder: &str, line: &str) -> String {
        let author = "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false";
        let mut command = self.command("git", &format!("{author} {line}"));
        Outcome::of(command.current_dir(self.path(folder))).assert(0, &[]).stdout.trim().to_owned()
    }

    /// Commits all of `folder`, which becomes a repository if it is none, and returns the commit.
    #[cfg(unix)]
    pub fn commit(&self, folder: &str) -> String {
        for line in ["init", "add .", "commit -m all"] {
            self.git(folder, line);
        }
        self.git(folder, "rev-parse HEAD")
    }

    /// Makes a git repository of the miniature tokaido, and returns its URL.
    #[cfg(unix)]
    pub fn commit_tokaido(&self) -> String {
        self.commit("../tokaido");
        format!("file://{}", self.path("../tokaido").display()).replace(' ', "%20")
    }

    /// Cargo counts even a local git repository as the network.
    #[cfg(unix)]
    pub fn run_with_git(&self, line: &str) -> Outcome {
        let mut command = self.command(env!("CARGO_BIN_EXE_tokaido-migrate"), line);
        Outcome::of(command.env_remove("CARGO_NET_OFFLINE"))
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --format json")).stdout).unwrap()
    }

    /// One line for each use, such as `src/lib.rs:1 ungated task task::spawn`, and one for each gap.
    pub fn listing(&self, flags: &str) -> String {
        let report = self.json(&format!("scan {flags}"));
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let uses = report["uses"].as_array().unwrap().iter().map(|found| {
            let mut words =
                vec![format!("{}:{}", text(&found["file"]), found["line"]), text(&found["gate"])];
            words.extend(Some(text(&found["origin"])).filter(|origin| origin != "code"));
            let items = found["items"].as_array().unwrap().iter();
            words.extend(items.map(|item| text(item).replacen("tokio::", "", 1)));
            words.join(" ")
        });
        let gaps = report["incomplete"].as_array().unwrap().iter();
        let gaps = gaps.map(|gap| format!("{} {}", text(&gap["code"]), text(&gap["message"])));
        uses.chain(gaps).collect::<Vec<_>>().join("\n")
    }

    /// Checks the scan against the `//~` comments in these files. Each gives the rest of a line of
    /// the [listing](Self::listing), for a use on its own line.
    #[track_caller]
    pub fn assert_marked(&self, files: &[&str]) {
        let mut expected = Vec::new();
        for file in files {
            for (line, number) in self.read(file).lines().zip(1..) {
                let marks = line.split("//~").skip(1);
                expected.extend(marks.map(|mark| format!("{file}:{number} {}", mark.trim())));
            }
        }
        let listing = self.listing("");
        let mut found: Vec<&str> = listing.lines().collect();
        found.retain(|line| {
            expected.iter().position(|it| it == line).map(|at| expected.remove(at)).is_none()
        });
        assert!(
            found.is_empty() && expected.is_empty(),
            "unexpected: {found:#?}\nmissing: {expected:#?}"
        );
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let (stdout, stderr) = (text(output.stdout), text(output.stderr));
        Self {
            status: output.status.code().unwrap_or_else(|| panic!("killed: {stderr}")),
            stdout,
            stderr,
        }
    }

    /// Checks the exit status, and that the output has each of `parts`.
    #[track_caller]
    pub fn assert(&self, status: i32, parts: &[&str]) -> &Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.status, status, "{all}");
        for part in parts {
            assert!(all.contains(part), "no `{part}` in:\n{all}");
        }
        self
    }

    #[track_caller]
    pub fn assert_lacks(&self, part: &str) -> &Self {
        assert!(!self.stdout.contains(part), "`{part}` in:\n{}", self.stdout);
        self
    }
}
