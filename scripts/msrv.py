#!/usr/bin/env python3
"""Type-checks each crate with the oldest Rust that Cargo.toml promises, with and without std.

`tokaido-migrate` names a newer one of its own, and is left out.

The toolchain comes from rustup, or else from conda-forge into the scratch folder.
"""

import argparse
import os
import shutil
from pathlib import Path

from devtools.cargo import read_toml
from devtools.cli import ROOT, Failure, finish, run, scratch
from devtools.suite import host
from toolchain import rustup

VERSION: str = read_toml(ROOT / "Cargo.toml")["workspace"]["package"]["rust-version"]
BUILDS = ["--workspace --exclude tokaido-migrate --all-features", "--package tokaido --no-default-features --features portable"]


def toolchain() -> Path:
    """The folder that has that version's `cargo` and `rustc`, fetched on first need."""
    prefix = scratch() / f"rust-{VERSION}"
    if (prefix / "bin" / "cargo").exists():
        return prefix / "bin"
    if rustup("toolchain", "install", VERSION, "--profile", "minimal", "--no-self-update"):
        return Path(run("rustup", "which", "--toolchain", VERSION, "cargo").stdout.strip()).parent
    if not shutil.which("micromamba"):
        raise Failure(f"rustup cannot install {VERSION}, and `micromamba` is not there to fetch it")
    packages = [f"rust={VERSION}", f"rust-std-{host()}={VERSION}"]
    run("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "--no-deps", *packages)
    return prefix / "bin"


def main() -> bool:
    argparse.ArgumentParser(description=__doc__).parse_args()
    env = {
        "PATH": f"{toolchain()}{os.pathsep}{os.environ['PATH']}",
        "CARGO_TARGET_DIR": str(scratch() / "msrv"),
    }
    compiler = run("rustc", "--version", env=env).stdout.strip()
    if not compiler.startswith(f"rustc {VERSION}"):
        raise Failure(f"the toolchain for {VERSION} has {compiler}")
    print(compiler)
    results = []
    for flags in BUILDS:
        done = run("cargo", "check", "--quiet", "--keep-going", *flags.split(), env=env, check=False)
        results.append(done.returncode == 0 and not done.stderr)
        print(f"{done.stderr}{flags}: {'ok' if results[-1] else 'FAILED'}")
    return all(results)


if __name__ == "__main__":
    finish(main)
