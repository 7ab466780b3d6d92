"""Takes one suite from its published archive to a verdict."""

import json
import textwrap
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ..cli import Failure, scratch
from . import package as packages
from . import seeded
from .build import DOC, TestFile, build, list_files
from .execute import Executor, Outcome, Status, run_doctests
from .package import Package
from .suites import Suite, load_expectations
from .verdict import Verdict, judge

_RETRIES = 2
#: A crate's doctests have this many times one test's time, for all of them and their builds.
_DOC_LIMITS = 10
_FINAL = (Status.PASSED, Status.IGNORED)


@dataclass(frozen=True)
class Options:
    #: Patterns for the test files to run; none for all.
    files: list[str]
    #: None for those of the suite.
    modes: list[str]
    recorded: bool
    limit: float
    jobs: int
    #: How many lines to show of each failure's output.
    lines: int
    #: Under how many seeds the tests run after that.
    seeds: int = 0


def check(suite: Suite, options: Options) -> list[Verdict]:
    """Runs a suite on tokaido, and prints a verdict for each mode, and one for the seeds."""
    on_upstream = None if options.recorded else baseline(suite, options)
    package = packages.prepare(suite, upstream=False, seeded=options.seeds > 0)
    names = _select(package, options)
    built = build(package, names)

    verdicts = []
    for mode in options.modes or suite.modes:
        strict = "1" if mode == "strict" else "0"
        expected = load_expectations(suite, mode)
        env = {"TOKAIDO_STRICT": strict}
        outcomes = _run(package, built.files, env, options, retries=0, withheld=expected.hanging)
        outcomes |= _run_docs(package, names, env, options)
        if on_upstream is None:
            required = {test for test, each in outcomes.items() if each.status != Status.IGNORED}
        else:
            required = {test for test in on_upstream if _file_of(test) not in built.broken}
        listed = set() if options.files or not suite.test_util else expected.failing | expected.hanging
        verdict = judge(outcomes, required | listed, expected)
        verdict.problems |= {f"{name} does not compile": why for name, why in built.broken.items()}
        if not options.files and not built.broken and len(required) != suite.passes:
            verdict.problems[f"{len(required)} tests count, but suites.toml has {suite.passes}"] = (
                ""
            )
        _report(f"{suite.name} {suite.version}, {mode}", verdict, options.lines)
        verdicts.append(verdict)

    def run_seed(seed: str, withheld: set[str]) -> dict[str, Outcome]:
        variables = {**env, "TOKAIDO_SEED": seed}
        return _run(package, built.files, variables, options, retries=0, withheld=withheld)

    if options.seeds:
        passed = (test for test, each in outcomes.items() if each.status is Status.PASSED)
        tests = {test for test in passed if not _matches(test, [*suite.unseeded, f"{DOC}::*"])}
        verdicts.append(seeded.check(suite, options.seeds, tests, set(outcomes) - tests, run_seed))
        _report(f"{suite.name} {suite.version}, {options.seeds} seeds", verdicts[-1], options.lines)
    return verdicts


def baseline(suite: Suite, options: Options) -> set[str]:
    """The tests of the chosen files that pass on upstream. Each file is run once, ever."""
    cache = scratch() / "baselines" / f"{suite.name}-{suite.version}.json"
    passing: dict[str, list[str]] = json.loads(cache.read_text()) if cache.exists() else {}
    package = packages.prepare(suite, upstream=True)
    names = _select(package, options)

    if new := [name for name in names if name not in passing]:
        built = build(package, new)
        for name, why in built.broken.items():
            raise Failure(f"{suite.name}: {name} does not compile on upstream:\n{why}")
        # Any test gets more tries here, where a chance failure would lower the bar.
        outcomes = _run(package, built.files, {}, options, retries=_RETRIES, withheld=set())
        outcomes |= _run_docs(package, new, {}, options)
        passing |= {name: [] for name in new}
        for test, outcome in outcomes.items():
            if outcome.status is Status.PASSED:
                passing[_file_of(test)].append(test)
            elif outcome.status is not Status.IGNORED:
                print(f"{suite.name}: {test} {outcome.status} on upstream, and is not required")
        cache.parent.mkdir(parents=True, exist_ok=True)
        cache.write_text(json.dumps(passing, indent=1))
    return {test for name in names for test in passing[name]}


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _file_of(test: str) -> str:
    return test.split("::")[0]


def _select(package: Package, options: Options) -> list[str]:
    suite, tests = package.suite, package.folder / "tests"
    names = [
        name
        for name in list_files(package)
        if _matches(name, suite.files or ["*"]) and not _matches(name, suite.except_files)
        if not suite.mentioning or suite.mentioning in (tests / f"{name}.rs").read_text()
    ]
    for pattern in options.files:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise Failure(f"no test file of {package.suite.name} matches `{pattern}`")
    return [name for name in names if _matches(name, options.files or ["*"])]


def _run(
    package: Package,
    files: list[TestFile],
    env: dict[str, str],
    options: Options,
    retries: int,
    withheld: set[str],
) -> dict[str, Outcome]:
    suite = package.suite
    if suite.serial:
        env = {**env, "RUST_TEST_THREADS": "1"}
    executor = Executor(package.folder, env, options.limit)

    def run_file(file: TestFile) -> dict[str, Outcome]:
        names = {test: f"{file.name}::{test}" for test in executor.list_tests(file)}
        names = {test: name for test, name in names.items() if not _matches(name, suite.skip)}
        outcomes = executor.run_tests(file, [test for test in names if names[test] not in withheld])
        for _ in range(retries):
            for test, outcome in outcomes.items():
                if outcome.status not in _FINAL:
                    print(f"{names[test]} {outcome.status}; trying it again")
                    outcomes[test] = executor.run_tests(file, [test])[test]
        return {name: outcomes.get(test, Outcome(Status.NOT_RUN)) for test, name in names.items()}

    with ThreadPoolExecutor(1 if suite.serial else options.jobs) as pool:
        return {test: each for found in pool.map(run_file, files) for test, each in found.items()}


def _run_docs(
    package: Package, names: list[str], env: dict[str, str], options: Options
) -> dict[str, Outcome]:
    found = run_doctests(package, env, _DOC_LIMITS * options.limit) if DOC in names else {}
    return {test: each for test, each in found.items() if not _matches(test, package.suite.skip)}


def _report(title: str, verdict: Verdict, lines: int) -> None:
    for problem, output in verdict.problems.items():
        print(f"FAIL {problem}")
        if shown := output.strip().splitlines()[:lines]:
            print(textwrap.indent("\n".join(shown), "    "))
    print(
        f"{title}: {verdict.passed} pass, {verdict.differing} differ as listed, "
        f"{len(verdict.problems)} problems"
    )
