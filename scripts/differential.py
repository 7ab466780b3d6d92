#!/usr/bin/env python3
"""Runs random programs on upstream tokio and on tokaido, and compares what they observe.

examples:
  scripts/differential.py                        the seeds 1 to 300
  scripts/differential.py --first 17 --seeds 1   only the seed 17
  scripts/differential.py --test-util            with a paused clock among the programs
  scripts/differential.py --long                 5,000 seeds without that feature, and 5,000 with it

The programs are in tests/differential. Linux only.
"""

import argparse
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from devtools.cli import ROOT, Failure, finish, run, scratch

WORKSPACE = ROOT / "tests" / "differential"
#: Which share of the seeds may go without a verdict, because the program fails on tokio.
MOST_UNDECIDED = 0.05
LONG = 5000


@dataclass(frozen=True)
class Observation:
    #: `same`, or `about` for a count of threads or descriptors.
    rule: str
    what: str
    value: str

    def allows(self, ours: "Observation") -> bool:
        """Whether tokaido may observe `ours` where tokio observes this."""
        if self.rule == ours.rule == "about" and self.what == ours.what:
            # tokaido has a few descriptors for its timers.
            return int(ours.value) <= max(1.25 * int(self.value), int(self.value) + 3)
        return self == ours

    def __str__(self) -> str:
        return f"{self.what}: {self.value[:300]}"


@dataclass(frozen=True)
class Run:
    observations: list[Observation]
    #: Why the program did not reach its end, if it did not.
    failure: str | None


@dataclass(frozen=True)
class Verdict:
    is_decided: bool
    #: The first difference, or else why there is no verdict.
    report: str | None


def build(test_util: bool) -> Path:
    """Builds both programs, and returns their folder."""
    target = scratch() / "differential"
    features = ["--features", "test-util"] if test_util else []
    run("cargo", "build", "--target-dir", target, *features, cwd=WORKSPACE)
    return target / "debug"


def observe(programs: Path, runtime: str, seed: int, limit: float) -> Run:
    with tempfile.TemporaryDirectory(dir=programs.parent) as folder:
        command = [str(programs / f"differential-on-{runtime}"), str(seed), folder]
        failure = None
        try:
            done = subprocess.run(command, input=b"some input", capture_output=True, timeout=limit)
            output = done.stdout
            if done.returncode != 0:
                failure = f"exits with {done.returncode}: {done.stderr.decode().strip()[:600]}"
        except subprocess.TimeoutExpired as expired:
            output, failure = expired.stdout or b"", "hangs"
    return Run([Observation(*line.split("\t")) for line in output.decode().splitlines()], failure)


def judge(programs: Path, seed: int, limit: float) -> Verdict:
    # A hang on tokio proves nothing, so it is given up sooner.
    theirs = observe(programs, "tokio", seed, limit / 4)
    if theirs.failure:
        return Verdict(False, f"seed {seed} has no verdict: on tokio it {theirs.failure}")
    ours = observe(programs, "tokaido", seed, limit)
    title = f"FAIL seed {seed}, {theirs.observations[0]}"
    for expected, found in zip_longest(theirs.observations, ours.observations):
        if expected is None or found is None or not expected.allows(found):
            shown = found or f"it {ours.failure or 'ends'}"
            return Verdict(True, f"{title}\n  tokio:   {expected}\n  tokaido: {shown}")
    return Verdict(True, ours.failure and f"{title}\n  tokaido: it {ours.failure}")


def check(seeds: range, test_util: bool, jobs: int, limit: float) -> bool:
    if not seeds or seeds.start < 0 or jobs < 1:
        raise Failure("--seeds and --jobs take 1 or more, and --first takes 0 or more")
    programs = build(test_util)
    differing = undecided = 0
    with ThreadPoolExecutor(jobs) as pool:
        for verdict in pool.map(lambda seed: judge(programs, seed, limit), seeds):
            if verdict.report:
                print(verdict.report)
                differing += verdict.is_decided
                undecided += not verdict.is_decided
    print(f"differential: {len(seeds)} seeds, {differing} differ, {undecided} have no verdict")
    if not differing and undecided > MOST_UNDECIDED * len(seeds):
        raise Failure("too many programs fail on tokio")
    return differing == 0


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--first", type=int, default=1, metavar="SEED", help="the first seed (1)")
    add("--seeds", type=int, default=300, metavar="N", help="how many seeds (300)")
    add("--test-util", action="store_true", help="build both runtimes with that feature")
    add("--limit", type=float, default=60, metavar="SECONDS", help="when a program has hung (60)")
    add("--jobs", type=int, default=2 * (os.cpu_count() or 1), help="how many run at once")
    add("--long", action="store_true", help="as in the last example")
    arguments = parser.parse_args()
    first, jobs, limit = arguments.first, arguments.jobs, arguments.limit
    if arguments.long:
        plain, paused = range(first, first + LONG), range(first + LONG, first + 2 * LONG)
        return all([check(plain, False, jobs, limit), check(paused, True, jobs, limit)])
    return check(range(first, first + arguments.seeds), arguments.test_util, jobs, limit)


if __name__ == "__main__":
    finish(main)
