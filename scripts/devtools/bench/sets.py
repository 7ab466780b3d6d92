"""What `--service`, `--servers`, `--losses` and `--footprint` do."""

from argparse import Namespace
from fnmatch import fnmatchcase

from ..cli import Failure
from . import footprint, losses, postgres, servers, service
from .results import Results


def choose(names: list[str], patterns: list[str]) -> set[str]:
    """The names that the patterns match, or all. A shape's name matches it on each flavour."""
    chosen = set()
    for pattern in patterns or ["*"]:
        found = {it for it in names if fnmatchcase(it, pattern) or fnmatchcase(it, f"{pattern}.*")}
        if not found:
            raise Failure(f"nothing matches `{pattern}`; there are: {' '.join(names)}")
        chosen |= found
    return chosen


def run_service(rows: list[service.ServiceRow], arguments: Namespace) -> bool:
    results = Results.latest() if arguments.no_run else Results()
    if not arguments.no_run:
        usual = service.QUICK_ROUNDS if arguments.quick else service.ROUNDS
        service.measure(results, rows, arguments.rounds or usual)
    if not (rows := service.measured(results, rows)):
        raise Failure("the service has no figures yet: run `scripts/bench.py --service`")
    print(service.render(results, rows), end="\n\n")
    return service.all_met(results, rows)


def run_footprint(arguments: Namespace) -> bool:
    results = Results.latest() if arguments.no_run else Results()
    if not arguments.no_run:
        usual = footprint.QUICK_ROUNDS if arguments.quick else footprint.ROUNDS
        footprint.measure(results, arguments.rounds or usual)
    print(footprint.render(results), end="\n\n")
    return footprint.all_met(results)


def run_servers(rows: list[servers.ServerRow], arguments: Namespace) -> bool:
    results = Results.latest() if arguments.no_run else Results()
    if not arguments.no_run:
        rounds = arguments.rounds or (servers.QUICK_ROUNDS if arguments.quick else servers.ROUNDS)
        shapes = [shape for shape in arguments.shapes if shape in servers.RUNS_IN]
        if not shapes:
            raise Failure(f"the whole programs run in these shapes: {' '.join(servers.RUNS_IN)}")
        for shape in shapes:
            servers.measure(results, rows, shape, rounds)
    print(servers.render(results, rows), end="\n\n")
    if results.failures:
        raise Failure("no result for " + ", ".join(results.failures))
    return servers.all_met(results, rows)


def run_losses(cases: list[losses.Case], arguments: Namespace) -> bool:
    if arguments.no_run:
        cases = losses.latest(cases)
        print(losses.HEADING, *(case.line() for case in cases), sep="\n")
    else:
        usual = losses.FEWEST_ROUNDS if arguments.quick else losses.MOST_ROUNDS
        losses.measure(cases, arguments.rounds or usual)
    print(f"\n{losses.conclusion(cases)}\n")
    return not any(case.is_loss for case in cases)


def run(arguments: Namespace) -> bool:
    """Runs the sets that were asked for. Returns whether all is as it should be."""
    builds = not (arguments.no_build or arguments.no_run)
    if builds and arguments.losses:
        losses.build()
    routes = service.ROWS if arguments.service else []
    rows = servers.ROWS if arguments.servers else []
    cases = losses.catalogue() if arguments.losses else []
    names = [it.name for it in routes] + [it.name for it in rows] + [it.name for it in cases]
    if names:
        chosen = choose(names, arguments.names)
        routes = [route for route in routes if route.name in chosen]
        rows = servers.with_siblings([row for row in rows if row.name in chosen])
        cases = [case for case in cases if case.name in chosen]
    if builds and routes:
        postgres.install()
    if builds and (routes or rows):
        servers.build()
    if builds and arguments.footprint:
        footprint.prepare()
    if arguments.build:
        return True
    outcomes = [
        not routes or run_service(routes, arguments),
        not rows or run_servers(rows, arguments),
        not cases or run_losses(cases, arguments),
        not arguments.footprint or run_footprint(arguments),
    ]
    return all(outcomes)
