#!/usr/bin/env python3
"""Gets cargo ready for another target, and installs the system packages that a check needs.

Where rustup has or can add the target, that is used. Otherwise the standard library is built from
its source, which comes from rustup or else from conda-forge, into the scratch folder.

Run by itself, it prints the flags and the variables for a target:
  scripts/toolchain.py x86_64-apple-darwin
"""

import argparse
import functools
import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from devtools.cli import Failure, finish, run, scratch


@dataclass(frozen=True)
class Cross:
    """What to add to a cargo command, and to its environment."""

    flags: list[str]
    env: dict[str, str]

    @property
    def builds_std(self) -> bool:
        return any(flag.startswith("-Zbuild-std") for flag in self.flags)


def cross(target: str, crates: str = "std") -> Cross:
    """Prepares `target`. `crates` names the parts of the standard library that it needs."""
    flags = ["--target", target]
    if (sysroot() / "lib" / "rustlib" / target).is_dir() or rustup("target", "add", target):
        return Cross(flags, {})
    env = {"RUSTC_BOOTSTRAP": "1", "__CARGO_TESTS_ONLY_SRC_ROOT": str(library_source())}
    return Cross([*flags, f"-Zbuild-std={crates}"], env)


@functools.cache
def sysroot() -> Path:
    return Path(run("rustc", "--print", "sysroot").stdout.strip())


def rustup(*arguments: str) -> bool:
    """Whether rustup is there, and did what was asked."""
    return bool(shutil.which("rustup")) and run("rustup", *arguments, check=False).returncode == 0


@functools.cache
def library_source() -> Path:
    """The source of this compiler's standard library, fetched on first need."""
    inside = Path("lib/rustlib/src/rust/library")
    version = run("rustc", "--version").stdout.split()[1]
    prefix = scratch() / f"rust-src-{version}"
    if (prefix / inside).is_dir():
        return prefix / inside
    if (sysroot() / inside).is_dir() or rustup("component", "add", "rust-src"):
        return sysroot() / inside
    if not shutil.which("micromamba"):
        raise Failure("rustup cannot add `rust-src`, and `micromamba` is not there to fetch it")
    package = f"rust-src={version}"
    run("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "--no-deps", package)
    return prefix / inside


def require(program: str, *packages: str) -> None:
    """Makes sure that `program` is on the path, by installing these Debian packages if need be."""
    if not shutil.which(program):
        _install(program, packages)


def require_file(path: Path, *packages: str) -> None:
    """Like `require`, for a file."""
    if not path.exists():
        _install(str(path), packages)


def _install(wanted: str, packages: tuple[str, ...]) -> None:
    if not shutil.which("apt-get") or os.geteuid() != 0:
        raise Failure(f"`{wanted}` is missing. On Debian: apt-get install {' '.join(packages)}")
    print(f"installing {' '.join(packages)}")
    env = {"DEBIAN_FRONTEND": "noninteractive"}
    run("apt-get", "update", env=env)
    run("apt-get", "install", "-y", "--no-install-recommends", *packages, env=env)


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("target")
    parser.add_argument("--crates", default="std", help="such as core,alloc (default: std)")
    arguments = parser.parse_args()
    setup = cross(arguments.target, arguments.crates)
    variables = [f"{name}={value}" for name, value in setup.env.items()]
    print(shlex.join([*variables, "cargo", "build", *setup.flags]))
    return True


if __name__ == "__main__":
    finish(main)
