#!/usr/bin/env python3
"""Checks tokaido for other systems, from Linux. It installs what it needs.

examples:
  scripts/platforms.py check                   type-check Windows, macOS, FreeBSD and wasm
  scripts/platforms.py check windows           only one of them
  scripts/platforms.py wine                    run the tests for Windows, under Wine
  scripts/platforms.py wine --test net -- udp  the rest of the line goes to `cargo test`
"""

import argparse
import os
import subprocess
import sys
import tomllib
from collections.abc import Mapping
from pathlib import Path

from devtools.cli import DATA, ROOT, finish, run, scratch
from devtools.suite import FEATURES, WINDOWS
from toolchain import Cross, cross, require

MINGW = "x86_64-w64-mingw32-gcc"

#: Each system's target, and the features that it has.
SYSTEMS: dict[str, tuple[str, str]] = {
    "windows": (WINDOWS, "full"),
    "macos": ("aarch64-apple-darwin", "full"),
    "freebsd": ("x86_64-unknown-freebsd", "full"),
    "wasm": ("wasm32-unknown-unknown", "sync,macros,io-util,rt,time"),
}


def cargo(command: str, setup: Cross, arguments: list[str], env: Mapping[str, str]) -> bool:
    """Runs cargo on the tokaido package, with its output in view."""
    words = ["cargo", command, "--package", "tokaido", *setup.flags, *arguments]
    environment = {**os.environ, **setup.env, **env}
    return subprocess.run(words, cwd=ROOT, env=environment).returncode == 0


def check(systems: list[str]) -> bool:
    passed = True
    for system in systems:
        target, features = SYSTEMS[system]
        arguments = ["--quiet", "--features", features, "--", "--deny", "warnings"]
        clean = cargo("clippy", cross(target), arguments, {})
        print(f"{system}: {'ok' if clean else 'FAILED'} ({target}, {features})")
        passed &= clean
    return passed


def wine(arguments: list[str]) -> bool:
    require(MINGW, "gcc-mingw-w64-x86-64-win32")
    require("wine", "wine", "wine64")
    folder = scratch() / "wine"
    env = {
        "CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER": "wine",
        "WINEPREFIX": str(folder / "prefix"),
        "WINEPATH": str(random_library(folder).parent),
        "WINEDEBUG": "-all",
        # Otherwise Wine offers to download .NET and a browser engine.
        "WINEDLLOVERRIDES": "mscoree,mshtml=",
    }
    run("wine", "wineboot", "--init", env=env)
    arguments = ["--features", FEATURES, "--no-fail-fast", *(arguments or ["--tests"])]
    if "--" not in arguments:
        arguments.append("--")
    for test, reason in tomllib.loads((DATA / "wine.toml").read_text())["skip"].items():
        print(f"skipping {test}: {reason}")
        arguments += ["--skip", test]
    return cargo("test", cross(WINDOWS), arguments, env)


def random_library(folder: Path) -> Path:
    """Builds the library from which Rust's std gets random numbers. Wine 8 lacks it."""
    library = folder / "libraries" / "bcryptprimitives.dll"
    library.parent.mkdir(parents=True, exist_ok=True)
    run(MINGW, "-shared", "-o", library, DATA / "bcryptprimitives.c", "-ladvapi32")
    return library


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=["check", "wine"])
    # argparse would take the options that are meant for cargo.
    command, rest = parser.parse_args(sys.argv[1:2]).command, sys.argv[2:]
    if command == "wine":
        return wine(rest)
    if unknown := [system for system in rest if system not in SYSTEMS]:
        parser.error(f"no system `{unknown[0]}`: choose from {', '.join(SYSTEMS)}")
    return check(rest or list(SYSTEMS))


if __name__ == "__main__":
    finish(main)
