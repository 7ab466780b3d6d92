#!/usr/bin/env python3
"""Runs every check of docs/reliability.md at its full size, which takes hours.

A failed step does not stop the later ones.
"""

import argparse
import os
import subprocess
import sys
import time

from devtools.cli import ROOT, Failure, finish
from devtools.suite import FEATURES

TESTS = ["cargo", "test", "--workspace", "--features", FEATURES]
MODELS = ["cargo", "test", "--target-dir", "target/loom", "--lib", "--features", "full", "models"]

#: Each step's command, and what it adds to the environment.
STEPS: dict[str, tuple[list[str], dict[str, str]]] = {
    "tests": (TESTS, {"TOKAIDO_TEST_FULL": "1"}),
    "backends": (["bash", ".ci/run", "backends"], {}),
    "models": (MODELS, {"RUSTFLAGS": "--cfg loom"}),
    "plants": ([sys.executable, "scripts/plants.py"], {}),
    "sanitizers": ([sys.executable, "scripts/sanitize.py"], {}),
    "fuzz": ([sys.executable, "scripts/fuzz.py"], {}),
    "repeat": ([sys.executable, "scripts/repeat.py"], {}),
    "soak": ([sys.executable, "scripts/soak.py"], {}),
}


def check(names: list[str]) -> bool:
    if unknown := [name for name in names if name not in STEPS]:
        raise Failure(f"no step is named `{unknown[0]}`; there are: {' '.join(STEPS)}")
    results = []
    for name in names or STEPS:
        print(f"== {name}")
        command, env = STEPS[name]
        start = time.monotonic()
        passed = subprocess.run(command, cwd=ROOT, env={**os.environ, **env}).returncode == 0
        results.append((name, passed, time.monotonic() - start))
    print()
    for name, passed, seconds in results:
        print(f"{name:12} {'ok' if passed else 'FAILED':7} {seconds:5.0f} s")
    return all(passed for _, passed, _ in results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("steps", nargs="*", help=f"only these, of: {' '.join(STEPS)}")
    finish(lambda: check(parser.parse_args().steps))
