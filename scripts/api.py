#!/usr/bin/env python3
"""Checks that tokaido's public API can replace tokio's, or that of an earlier revision.

It compares paths, signatures, bounds, trait impls and auto traits. What falls short on purpose is
listed, with the reason, in scripts/data/api-differences.toml. A break since an earlier revision is
listed, with its upgrade step, in scripts/data/api-breaks.toml.

examples:
  scripts/api.py                  against upstream tokio, with `full` and `test-util`
  scripts/api.py features         the same with each of tokio's features alone
  scripts/api.py systems [macos]  the items on each other system, or on some
  scripts/api.py unstable         the same under `--cfg tokio_unstable`, with its features too
  scripts/api.py since v0.1.0     against a git revision, such as the last release
  scripts/api.py table [--check]  rewrite (or check) migrate/src/api.txt
"""

import argparse
import difflib
from fnmatch import fnmatchcase

from devtools.api.compare import Comparison, compare_auto_traits, compare_surfaces
from devtools.api.subject import CURRENT, UNSTABLE, UPSTREAM, at_revision
from devtools.api.table import generate_table
from devtools.cargo import STAND_IN, read_toml
from devtools.cli import DATA, ROOT, Failure, finish, run
from devtools.systems import choose
from toolchain import cross

ALL = ["full", "test-util"]
UNSTABLE_FEATURES = ["io-uring", "schedule-latency", "taskdump", "tracing"]
CHANGELOG = ROOT / "CHANGELOG.md"
TABLE = ROOT / "migrate" / "src" / "api.txt"


def accepted_differences() -> list[str]:
    differences = read_toml(DATA / "api-differences.toml").get("difference", [])
    return [pattern for difference in differences for pattern in difference["findings"]]


def report(title: str, comparison: Comparison, accepted: list[str]) -> bool:
    faults = [
        finding
        for finding in comparison.findings
        if not any(fnmatchcase(finding, pattern) for pattern in accepted)
    ]
    for fault in faults:
        print(f"FAIL {fault}")
    listed = len(comparison.findings) - len(faults)
    print(f"{title}: {comparison.checked} checked, {listed} differ as listed, {len(faults)} faults")
    return not faults


def against_upstream() -> bool:
    accepted = accepted_differences()
    items, auto_traits = compare_surfaces(UPSTREAM, ALL), compare_auto_traits(UPSTREAM, ALL)
    findings = items.findings + auto_traits.findings
    stale = [each for each in accepted if not any(fnmatchcase(it, each) for it in findings)]
    for pattern in stale:
        print(f"FAIL nothing matches `{pattern}` of api-differences.toml")
    results = [report("items", items, accepted), report("auto traits", auto_traits, accepted)]
    return all(results) and not stale


def unstable() -> bool:
    accepted = accepted_differences()
    everything = [*ALL, UNSTABLE, *UNSTABLE_FEATURES]
    results = [
        report("items", compare_surfaces(UPSTREAM, everything), accepted),
        report("items with `rt` alone", compare_surfaces(UPSTREAM, ["rt", UNSTABLE]), accepted),
        report("auto traits", compare_auto_traits(UPSTREAM, everything), accepted),
    ]
    return all(results)


def each_feature() -> bool:
    ours = read_toml(ROOT / "Cargo.toml")["features"]
    public = [
        name for name in ours if name not in ("default", "std", "portable") and name[0] != "_"
    ]
    forwarded = read_toml(STAND_IN / "Cargo.toml")["features"]
    lost = [f"{it} is not forwarded" for it in public if forwarded.get(it) != [f"tokaido/{it}"]]
    results = [report("the stand-in's features", Comparison(len(public), lost), [])]

    for features in [[], *([name] for name in [*ours["full"], "test-util"])]:
        comparison = compare_surfaces(UPSTREAM, features)
        results.append(
            report("".join(features) or "no feature", comparison, accepted_differences())
        )
    return all(results)


def each_system(names: list[str]) -> bool:
    results = []
    for system in choose(names):
        setup = cross(system.target, system.crates)
        comparison = compare_surfaces(UPSTREAM, list(system.features), setup.flags, setup.env)
        results.append(report(system.name, comparison, accepted_differences()))
    return all(results)


def accepted_breaks(earlier_changelog: str) -> list[str]:
    """The findings that an upgrade step covers, if the changelog has gained it since then."""
    then, now = (" ".join(it.split()) for it in (earlier_changelog, CHANGELOG.read_text()))
    accepted = []
    for each in read_toml(DATA / "api-breaks.toml").get("break", []):
        if each["upgrade_step"] not in now:
            raise Failure(f"CHANGELOG.md lacks `{each['upgrade_step']}` of api-breaks.toml")
        if each["upgrade_step"] not in then:
            accepted += each["findings"]
    return accepted


def since(revision: str) -> bool:
    earlier = at_revision(revision)
    everything = [*ALL, "portable"]
    accepted = accepted_breaks(run("git", "show", f"{revision}:{CHANGELOG.name}").stdout)
    results = [
        report("items", compare_surfaces(earlier, everything), accepted),
        report("items without std", compare_surfaces(earlier, ["portable"]), accepted),
        report("auto traits", compare_auto_traits(earlier, everything), accepted),
    ]
    return all(results)


def table(*, check: bool) -> bool:
    fresh = generate_table(cross)
    if not check:
        TABLE.write_text(fresh)
    stale = list(difflib.unified_diff(TABLE.read_text().splitlines(), fresh.splitlines(), n=0))
    for line in stale[2:]:
        print(line)
    state = "is stale: run `scripts/api.py table`" if stale else "is fresh"
    print(f"{TABLE.relative_to(ROOT)} {state}")
    return not stale


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command")
    commands.add_parser("features")
    commands.add_parser("systems").add_argument("names", nargs="*")
    commands.add_parser("unstable")
    commands.add_parser("since").add_argument("revision")
    commands.add_parser("table").add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    match arguments.command:
        case "features":
            return each_feature()
        case "systems":
            return each_system(arguments.names)
        case "unstable":
            return unstable()
        case "since":
            return since(arguments.revision)
        case "table":
            return table(check=arguments.check)
    return against_upstream()


if __name__ == "__main__":
    finish(main)
