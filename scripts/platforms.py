#!/usr/bin/env python3
"""Checks tokaido for other systems, from Linux. It installs what it needs.

examples:
  scripts/platforms.py check                   type-check each system
  scripts/platforms.py check windows macos     only some of them
  scripts/platforms.py run                     run the tests on each target that can be emulated
  scripts/platforms.py run arm wasi            only on some of them
  scripts/platforms.py run arm --test net      the rest of the line goes to `cargo test`
  scripts/platforms.py wine                    the same as `run windows`
"""

import argparse
import itertools
import os
import subprocess
import sys
from collections.abc import Mapping

from devtools.cargo import read_toml
from devtools.cli import DATA, ROOT, Failure, finish
from devtools.suite import FEATURES
from devtools.systems import choose, shared_build
from emulators import EMULATORS
from toolchain import Cross, cross


def cargo(command: str, setup: Cross, arguments: list[str], env: Mapping[str, str]) -> bool:
    """Runs cargo on the tokaido package, with its output in view."""
    words = ["cargo", command, "--package", "tokaido", *setup.flags, *arguments]
    environment = {**os.environ, **setup.env, **env}
    return subprocess.run(words, cwd=ROOT, env=environment, check=False).returncode == 0


def check(names: list[str]) -> bool:
    passed = True
    for system in choose(names):
        setup, features = cross(system.target, system.crates), ",".join(system.features)
        # That one lint misfires on the systems whose thread-locals go through a key.
        lints = ["--deny=warnings", "--allow=clippy::missing_const_for_thread_local"]
        arguments = ["--quiet", "--features", features, "--", *lints]
        clean = cargo("clippy", setup, arguments, shared_build())
        if system.is_tested:
            arguments = ["--quiet", "--tests", "--features", FEATURES, "--", "--cap-lints=allow"]
            clean &= cargo("clippy", setup, arguments, shared_build())
        print(f"{system.name}: {'ok' if clean else 'FAILED'} ({system.target}, {features})")
        passed &= clean
    return passed


def run_on(name: str, arguments: list[str]) -> bool:
    emulator = EMULATORS[name]()
    arguments = ["--features", emulator.features, "--no-fail-fast", *(arguments or emulator.tests)]
    if "--" not in arguments:
        arguments.append("--")
    for group in read_toml(DATA / "emulated.toml")["skip"]:
        if name in group["on"]:
            print(f"skipping {', '.join(group['tests'])}: {group['reason']}")
            arguments += [f"--skip={test}" for test in group["tests"]]
    return cargo("test", emulator.setup, arguments, emulator.env)


def run(words: list[str]) -> bool:
    names = list(itertools.takewhile(lambda word: not word.startswith("-"), words))
    if unknown := [name for name in names if name not in EMULATORS]:
        raise Failure(f"no target is named `{unknown[0]}`; there are: {', '.join(EMULATORS)}")
    results = {name: run_on(name, words[len(names) :]) for name in names or EMULATORS}
    for name, passed in results.items():
        print(f"{name}: {'ok' if passed else 'FAILED'}")
    return all(results.values())


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=["check", "run", "wine"])
    # argparse would take the options that are meant for cargo.
    command, rest = parser.parse_args(sys.argv[1:2]).command, sys.argv[2:]
    if command == "wine":
        return run_on("windows", rest)
    return check(rest) if command == "check" else run(rest)


if __name__ == "__main__":
    finish(main)
