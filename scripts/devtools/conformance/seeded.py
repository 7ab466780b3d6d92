"""Runs the tests that pass without a seed under one seed after another.

A test that then fails has met a broken promise of ours, unless `data/assumptions.toml` says what it
takes for granted. A listed test need not fail: where threads or real time take part, chance does.
"""

import resource
import time
from collections import Counter, defaultdict
from collections.abc import Callable

from ..cargo import read_toml
from ..cli import DATA
from .execute import Outcome, Status
from .suites import Suite
from .verdict import Verdict

#: Runs the suite under a seed, which may be empty, and leaves out the given tests.
RunSeed = Callable[[str, set[str]], dict[str, Outcome]]


def check(
    suite: Suite, seeds: int, tests: set[str], others: set[str], run_seed: RunSeed
) -> Verdict:
    """Judges `tests`. Prints how often each listed one has failed, and what a seed costs."""
    start = _clocks()
    run_seed("", others)
    plain = _cost(start, 1)

    withheld = set(others)
    failures: dict[str, dict[int, Outcome]] = defaultdict(dict)
    start = _clocks()
    for seed in range(1, seeds + 1):
        outcomes = run_seed(str(seed), withheld)
        for test in tests - withheld:
            if outcomes[test].status is not Status.PASSED:
                failures[test][seed] = outcomes[test]
            if outcomes[test].status is Status.HUNG:
                withheld.add(test)  # Each further hang would cost the whole limit.
    seeded = _cost(start, seeds)

    kinds = _load_assumptions(suite)
    verdict = Verdict(passed=len(tests) - len(failures))
    for test, by_seed in sorted(failures.items()):
        seed, first = next(iter(by_seed.items()))
        tally = f"{test} {first.status} under seed {seed}, and under {len(by_seed) - 1} more"
        if test in kinds:
            print(f"listed: {tally}")
            verdict.differing += 1
        else:
            verdict.problems[tally] = first.output
    for kind, count in Counter(kinds[test] for test in failures if test in kinds).most_common():
        print(f"{count:4} {kind}")
    print(f"a run takes {plain} without a seed, and {seeded} under one")
    return verdict


def _load_assumptions(suite: Suite) -> dict[str, str]:
    """The kind of assumption that each listed test of `suite` makes."""
    entries = read_toml(DATA / "assumptions.toml").get("assumption", [])
    return {test: entry["kind"] for entry in entries for test in entry["tests"].get(suite.name, [])}


def _clocks() -> tuple[float, float]:
    """The time, and the seconds of CPU that the ended child processes have used so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.monotonic(), usage.ru_utime + usage.ru_stime


def _cost(start: tuple[float, float], runs: int) -> str:
    """What each of so many runs since `start` has taken, on average."""
    wall, cpu = ((now - then) / runs for now, then in zip(_clocks(), start, strict=True))
    return f"{wall:.2f} s ({cpu:.2f} s of CPU)"
