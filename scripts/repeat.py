#!/usr/bin/env python3
"""Runs the crate's tests again and again while other processes compete for the CPU.

No test is retried: one failure or hang fails the run, and its output is printed.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from devtools.cli import ROOT, finish
from devtools.suite import COMPILE_TESTS, FEATURES, build_tests

HANG_SECONDS = 600
#: It ends with its parent, however that ends.
SPINNER = "import os, sys\nwhile os.getppid() == int(sys.argv[1]): pass"


@contextmanager
def contention(count: int) -> Iterator[None]:
    command = [sys.executable, "-c", SPINNER, str(os.getpid())]
    spinners = [subprocess.Popen(command) for _ in range(count)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def passes(name: str, program: str) -> bool:
    command = [program, "--skip", COMPILE_TESTS]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    try:
        done = subprocess.run(command, cwd=ROOT, timeout=HANG_SECONDS, **streams)
    except subprocess.TimeoutExpired as hang:
        print(f"{name} HUNG\n{(hang.stdout or b'').decode(errors='replace')}")
        return False
    if done.returncode != 0:
        print(f"{name} FAILED\n{done.stdout.decode(errors='replace')}")
    return done.returncode == 0


def check(arguments: argparse.Namespace) -> bool:
    selected = [flag for name in arguments.tests for flag in ["--test", name]] or ["--tests"]
    programs = sorted(build_tests("--features", FEATURES, *selected).items())

    def run_all(number: int) -> bool:
        start = time.monotonic()
        passed = all([passes(name, program) for name, program in programs])
        print(f"run {number}: {'ok' if passed else 'FAILED'}, {time.monotonic() - start:.0f} s")
        return passed

    with contention(arguments.spinners), ThreadPoolExecutor(arguments.jobs) as pool:
        clean = sum(pool.map(run_all, range(1, arguments.times + 1)))
    print(f"{clean} of {arguments.times} runs passed")
    return clean == arguments.times


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tests", nargs="*", help="folders of tests/ (default: all, and the library)")
    parser.add_argument("--times", type=int, default=50, help="(default: 50)")
    parser.add_argument("--jobs", type=int, default=4, help="runs at a time (default: 4)")
    parser.add_argument(
        "--spinners", type=int, default=os.cpu_count(), help="busy loops (default: one per core)"
    )
    finish(lambda: check(parser.parse_args()))
