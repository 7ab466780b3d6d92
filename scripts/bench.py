#!/usr/bin/env python3
"""Races tokaido against tokio, and compares the ratios with their goals.

examples:
  scripts/bench.py --service                a service at everyday load, on eight workers
  scripts/bench.py --servers                the whole programs at saturation
  scripts/bench.py --losses '*timer*'       some of the shapes that look for a loss to tokio
  scripts/bench.py --losses --build         build now, and later run with --no-build
  scripts/bench.py --footprint              the build time and the size of the echo example
  scripts/bench.py                          the single operations, on two workers
  scripts/bench.py --all --publish          everything; rewrites the figures in the docs
  scripts/bench.py --quick spawn 'tcp*'     some workloads, about a second each
  scripts/bench.py --quick mpsc -s tenfold  in another shape
  scripts/bench.py spawn --perf             profile one workload

It exits with 1 if a goal is missed or a shape loses. benches/README.md has the method.
"""

import argparse
import fnmatch

from devtools.bench import publish, race, report, servers, service, sets
from devtools.bench.results import Results
from devtools.bench.rows import ROWS, SHAPES, Row
from devtools.cli import Failure, finish

SETS = ["service", "servers", "losses", "footprint"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="GLOB", help="of: " + " ".join(row.name for row in ROWS))
    routes = " ".join(row.name for row in service.ROWS)
    add("--service", action="store_true", help=f"instead, of: {routes}")
    add("--servers", action="store_true", help="instead, of: " + " ".join(servers.NAMES))
    add("--losses", action="store_true", help="instead, the shapes that look for a loss")
    add("--footprint", action="store_true", help="instead, the echo example's build time and size")
    add("--rounds", type=int, metavar="N", help="rounds for those four; the most for --losses")
    add("-q", "--quick", action="store_true", help="about a second for each row")
    add("-s", "--shapes", nargs="+", choices=[*SHAPES, "all"], default=["standard"])
    add("--peers", action="store_true", help="add smol, nagoya and the floors to the operations")
    add("--all", action="store_true", help="the operations and those four sets")
    add("--publish", action="store_true", help="then write the latest figures to the docs")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--build", action="store_true", help="only build what the run would need")
    instead("--no-build", action="store_true", help="run one of the four sets as last built")
    instead("--no-run", action="store_true", help="show the latest figures again")
    instead("--perf", nargs="?", const="tokaido", choices=race.RUNTIMES, help="profile instead")
    arguments = parser.parse_args()
    sets_only = any(getattr(arguments, name) for name in SETS) and not arguments.all
    if (arguments.no_build and not sets_only) or (arguments.perf and sets_only):
        parser.error(f"--no-build goes with one of --{', --'.join(SETS)}, and --perf with none")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds has to be at least 1")
    arguments.operations = not sets_only
    if arguments.all and not arguments.names:
        vars(arguments).update(dict.fromkeys(SETS, True))
    if "all" in arguments.shapes:
        arguments.shapes = list(SHAPES)
    return arguments


def choose_rows(names: list[str]) -> list[Row]:
    if not names:
        return ROWS
    chosen = set()
    for name in names:
        matching = {row for row in ROWS if fnmatch.fnmatch(row.name, name)}
        if not matching:
            raise Failure(f"no row matches `{name}`; there are: {' '.join(r.name for r in ROWS)}")
        chosen |= matching
    return [row for row in ROWS if row in chosen]


def run_operations(arguments: argparse.Namespace) -> bool:
    rows = choose_rows(arguments.names)
    if arguments.perf:
        if len(rows) != 1:
            raise Failure("--perf takes exactly one workload")
        race.profile(rows[0].name, arguments.perf, SHAPES[arguments.shapes[0]])
        return True
    if arguments.build:
        race.build(arguments.peers)
        return True

    if arguments.no_run:
        results = Results.latest()
    else:
        results = Results()
        for shape in arguments.shapes:
            race.measure(results, rows, shape, arguments.quick, arguments.peers)
    print(report.render(results, rows))
    if results.failures:
        raise Failure("no result for " + ", ".join(results.failures))
    return not report.misses(results, rows)


def main() -> bool:
    arguments = parse_arguments()
    passed = sets.run(arguments)
    if arguments.operations:
        passed &= run_operations(arguments)
    if arguments.publish and not (arguments.build or arguments.perf):
        publish.write(Results.latest())
    return passed


if __name__ == "__main__":
    finish(main)
