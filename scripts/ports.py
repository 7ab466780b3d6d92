#!/usr/bin/env python3
"""Takes published crates that use tokio's files and streams to a build without std.

  scan         `tokaido-migrate scan --no-std` has no finding on worktable or data_bucket
  data_bucket  the whole crate builds, and writes and reads pages
  mini-redis   `frame.rs` and `connection.rs` build, and pass a frame through a pipe

No signature is changed. Each file gets one import at its end, which makes `std` and its prelude
mean scripts/data/ports/port.rs. mini-redis is also given a stream in place of its `TcpStream`.
"""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from devtools.cargo import toml_document, unpack
from devtools.cli import DATA, ROOT, chosen_checks, finish, run, scratch
from devtools.project import Finding, migrate, passes

PORTS = DATA / "ports"
VERSIONS = {"worktable": "1.0.0-beta.19", "data_bucket": "0.5.7", "mini-redis": "0.4.1"}

TOKIO = {
    "package": "tokaido",
    "path": str(ROOT),
    "default-features": False,
    "features": ["portable"],
}
FOR_TESTS = {"critical-section": {"version": "1.2", "features": ["std"]}, "futures-executor": "0.3"}
CRATE_ROOT = """#![no_std]
#![allow(warnings)]
#[macro_use]
extern crate alloc;
mod port;

// This clashes with std's, if any dependency links std.
#[cfg(prove_no_std)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
"""


def without_std(version: str, *features: str) -> dict[str, Any]:
    return {"version": version, "default-features": False, "features": list(features)}


def fetch(crate: str) -> Path:
    """A fresh copy of the crate as it was published."""
    folder = scratch() / "ports" / crate
    shutil.rmtree(folder, ignore_errors=True)
    unpack(crate, VERSIONS[crate], folder)
    return folder


def write_manifest(folder: Path, name: str, **tables: dict[str, Any]) -> None:
    package = {"name": name, "edition": "2021", "autoexamples": False, "autobins": False}
    folder.mkdir(exist_ok=True)
    (folder / "Cargo.toml").write_text(toml_document({"package": package, **tables}))


def cargo(*arguments: str | Path, cwd: Path) -> None:
    env = {"CARGO_TARGET_DIR": str(scratch() / "ports" / "target")}
    done = run("cargo", *arguments, cwd=cwd, env=env, check=False)
    if done.returncode != 0:
        raise Finding(f"`cargo {arguments[0]}` failed in {cwd}:\n{done.stdout}{done.stderr}")


def port(folder: Path, test: str, dependencies: dict[str, Any]) -> None:
    """Builds the crate in `folder` without std, and runs `test` on tokaido without std."""
    root = folder / "src" / "lib.rs"
    root.write_text(CRATE_ROOT + root.read_text())
    for source in folder.glob("src/**/*.rs"):
        source.write_text(source.read_text() + "\nuse crate::port::*;\n")
    shutil.copy(PORTS / "port.rs", folder / "src")
    shutil.rmtree(folder / "tests", ignore_errors=True)
    (folder / "tests").mkdir()
    shutil.copy(PORTS / test, folder / "tests" / "port.rs")
    (folder / "Cargo.lock").unlink(missing_ok=True)
    tables = {"dependencies": {"tokio": TOKIO, **dependencies}, "dev-dependencies": FOR_TESTS}
    write_manifest(folder, folder.name, workspace={"resolver": "2"}, **tables)

    cargo("rustc", "--lib", "--", "--cfg", "prove_no_std", cwd=folder)
    cargo("test", "--test", "port", cwd=folder)


def scan() -> None:
    for crate in ["worktable", "data_bucket"]:
        manifest = fetch(crate) / "Cargo.toml"
        manifest.write_text(manifest.read_text() + "\n[workspace]\n")
        report = migrate("scan", "--no-std", manifest.parent)
        print(f"  {crate}: {' '.join(report.splitlines()[-2:])}")


def data_bucket() -> None:
    folder = fetch("data_bucket")
    library = {"path": str(PORTS / "eyre.rs")}
    write_manifest(folder / "eyre", "eyre", lib=library, dependencies={"anyhow": without_std("1")})
    index = without_std("=0.0.15", "concurrent", "cdc", "multimap", "wt-slice-binary-search")
    dependencies = {
        "data_bucket_derive": "=0.3.18",
        "derive_more": without_std("1", "from", "error", "display", "into"),
        "eyre": {"path": "eyre"},
        "indexset": {"package": "WorkTablesIndex", **index},
        "ordered-float": without_std("5"),
        "psc-nanoid": without_std("=3.2.0", "rkyv", "packed"),
        "rkyv": without_std("0.8", "alloc", "bytecheck", "uuid-1"),
        "uuid": without_std("1"),
    }
    port(folder, "data_bucket_test.rs", dependencies)


def mini_redis() -> None:
    folder = fetch("mini-redis")
    kept = {name: (folder / "src" / name).read_text() for name in ["frame.rs", "connection.rs"]}
    shutil.rmtree(folder / "src")
    (folder / "src").mkdir()
    for name, text in kept.items():
        stream = text.replace(
            "use tokio::net::TcpStream;", "use tokio::io::DuplexStream as TcpStream;"
        )
        (folder / "src" / name).write_text(stream)
    shutil.copy(PORTS / "mini_redis_lib.rs", folder / "src" / "lib.rs")
    # mini-redis asks for atoi 0.3, which needs std.
    port(folder, "mini_redis_test.rs", {"atoi": without_std("2"), "bytes": without_std("1")})


CHECKS: dict[str, Callable[[], None]] = {
    "scan": scan,
    "data_bucket": data_bucket,
    "mini-redis": mini_redis,
}


def main() -> bool:
    results = [passes(name, CHECKS[name]) for name in chosen_checks(__doc__, CHECKS)]
    return all(results)


if __name__ == "__main__":
    finish(main)
