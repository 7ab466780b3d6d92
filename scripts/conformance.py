#!/usr/bin/env python3
"""Runs other crates' own tests on tokaido, through the stand-in, and compares with upstream tokio.

examples:
  scripts/conformance.py                            tokio's suite, in strict and default mode
  scripts/conformance.py all                        every suite of scripts/data/suites.toml
  scripts/conformance.py -f 'tcp_*' udp -m strict   some files, in one mode
  scripts/conformance.py tower --seeds 20           then again under each of 20 seeds
  TOKAIDO_BACKEND=poll scripts/conformance.py       on another poll backend

The crates are fetched into target/scratch, or into $TOKAIDO_SCRATCH.
"""

import argparse
import os

from devtools.cli import Failure, finish
from devtools.conformance import execute, runner
from devtools.conformance.suites import MODES, load_suites
from toolchain import require


def parse_arguments(suites: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("suites", nargs="*", default=["tokio"], help=f"all, or some of: {', '.join(suites)}")
    add("-f", "--files", nargs="+", default=[], metavar="GLOB", help="only these test files")
    add("-m", "--mode", choices=MODES, help="only this mode")
    add("--limit", type=float, default=120, metavar="SECONDS", help="when a test has hung (120)")
    add("--jobs", type=int, default=os.cpu_count(), help="how many files run at once")
    add("--lines", type=int, default=30, help="how much to show of a failure's output (30)")
    add("--seeds", type=int, metavar="N", help="then run what passed under the seeds 1 to N")
    source = parser.add_mutually_exclusive_group().add_argument
    source("--recorded", action="store_true", help="trust upstream's count in suites.toml")
    source("--upstream", action="store_true", help="only count the passes on upstream")
    arguments = parser.parse_args()
    if arguments.seeds is not None and arguments.seeds < 1:
        parser.error("--seeds takes a number of seeds, 1 or more")
    if arguments.seeds and arguments.upstream:
        parser.error("upstream has no seeds, so --seeds excludes --upstream")
    return arguments


def main() -> bool:
    known = load_suites()
    arguments = parse_arguments(list(known))
    names = list(known) if arguments.suites == ["all"] else arguments.suites
    if unknown := [name for name in names if name not in known]:
        raise Failure(f"no suite is named `{unknown[0]}`; there are: {', '.join(known)}")
    options = runner.Options(
        files=[pattern.removesuffix(".rs") for pattern in arguments.files],
        modes=[arguments.mode] if arguments.mode else [],
        recorded=arguments.recorded,
        limit=arguments.limit,
        jobs=arguments.jobs,
        lines=arguments.lines,
        seeds=arguments.seeds or 0,
    )
    execute.check_isolation()

    passed = failed = 0
    for name in names:
        try:
            for program in known[name].programs:
                require(program, program)
            if arguments.upstream:
                count = len(runner.baseline(known[name], options))
                print(f"{name} {known[name].version}, upstream: {count} pass")
                passed += count
            else:
                for verdict in runner.check(known[name], options):
                    passed += verdict.passed
                    failed += len(verdict.problems)
        except Failure as failure:
            if len(names) == 1:
                raise
            print(f"FAIL {failure}")
            failed += 1
    print(f"conformance: {passed} passed, {failed} failed")
    return failed == 0


if __name__ == "__main__":
    finish(main)
