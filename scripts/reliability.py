#!/usr/bin/env python3
"""Runs every check of docs/reliability.md at its full size, which takes hours.

A failed step does not stop the later ones. With `--jobs`, steps run side by side, the longest first,
and each one's output is printed when it has ended.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from devtools.cli import ROOT, Failure, finish
from devtools.suite import FEATURES

TESTS = ["cargo", "test", "--workspace", "--features", FEATURES]
MODELS = ["cargo", "test", "--target-dir", "target/loom", "--lib", "--features", "full", "models"]

#: Each step's command, and what it adds to the environment.
STEPS: dict[str, tuple[list[str], dict[str, str]]] = {
    "tests": (TESTS, {"TOKAIDO_TEST_FULL": "1"}),
    "backends": (["bash", ".ci/run", "backends"], {}),
    "mounts": ([*TESTS, "--test", "fs", "--", "--ignored", "mounts::"], {}),
    "models": (MODELS, {"RUSTFLAGS": "--cfg loom"}),
    "plants": ([sys.executable, "scripts/plants.py"], {}),
    "sanitizers": ([sys.executable, "scripts/sanitize.py"], {}),
    "differential": ([sys.executable, "scripts/differential.py", "--long"], {}),
    "fuzz": ([sys.executable, "scripts/fuzz.py"], {}),
    "repeat": ([sys.executable, "scripts/repeat.py"], {}),
    "soak": ([sys.executable, "scripts/soak.py"], {}),
}
LONGEST = ["repeat", "soak", "sanitizers", "plants"]


def run_step(name: str, is_alone: bool) -> tuple[str, bool, float]:
    print(f"== {name}", flush=True)
    command, env = STEPS[name]
    streams = {} if is_alone else {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    start = time.monotonic()
    done = subprocess.run(command, cwd=ROOT, env={**os.environ, **env}, **streams)
    if not is_alone:
        print(f"== {name} has ended\n{done.stdout.decode(errors='replace')}", flush=True)
    return name, done.returncode == 0, time.monotonic() - start


def check(names: list[str], jobs: int) -> bool:
    if jobs < 1:
        raise Failure("--jobs has to be at least 1")
    if unknown := [name for name in names if name not in STEPS]:
        raise Failure(f"no step is named `{unknown[0]}`; there are: {' '.join(STEPS)}")
    names = names or list(STEPS)
    if jobs == 1:
        results = [run_step(name, is_alone=True) for name in names]
    else:
        names.sort(key=lambda name: name not in LONGEST)
        with ThreadPoolExecutor(jobs) as pool:
            results = list(pool.map(lambda name: run_step(name, is_alone=False), names))
    print()
    for name, passed, seconds in results:
        print(f"{name:13} {'ok' if passed else 'FAILED':7} {seconds:5.0f} s")
    return all(passed for _, passed, _ in results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("steps", nargs="*", help=f"only these, of: {' '.join(STEPS)}")
    parser.add_argument("--jobs", type=int, default=1, help="steps at a time (default: 1)")
    arguments = parser.parse_args()
    finish(lambda: check(arguments.steps, arguments.jobs))
