"""The suites, and the tests that are known to differ from upstream."""

import os
from dataclasses import dataclass, field
from typing import Any

from ..cargo import read_toml
from ..cli import DATA

MODES = ("strict", "default")


@dataclass(frozen=True)
class Suite:
    """One table of `data/suites.toml`, which explains the fields."""

    name: str
    crate: str
    version: str
    passes: int
    layout: str = "published"
    features: list[str] = field(default_factory=list)
    default_features: bool = True
    lockfile: bool = False
    files: list[str] = field(default_factory=list)
    mentioning: str = ""
    except_files: list[str] = field(default_factory=list)
    doctests: bool = False
    unstable: bool = False
    test_util: bool = True
    modes: list[str] = field(default_factory=lambda: list(MODES))
    skip: list[str] = field(default_factory=list)
    unseeded: list[str] = field(default_factory=list)
    manifest: dict[str, Any] = field(default_factory=dict)
    without: list[str] = field(default_factory=list)
    serial: bool = False
    programs: list[str] = field(default_factory=list)


def load_suites() -> dict[str, Suite]:
    tables = read_toml(DATA / "suites.toml")
    return {name: Suite(**{"name": name, "crate": name, **table}) for name, table in tables.items()}


@dataclass(frozen=True)
class Expectations:
    """What `data/differences.toml` says of one suite in one mode."""

    #: Tests that have to fail.
    failing: set[str]
    #: Tests that would wait for ever, and so are not run.
    hanging: set[str]


def load_expectations(suite: Suite, mode: str) -> Expectations:
    lists = read_toml(DATA / "differences.toml")
    backend = os.environ.get("TOKAIDO_BACKEND", "")

    def tests(kind: str) -> set[str]:
        entries = (entry for entry in lists.get(kind, []) if mode in entry.get("modes", MODES))
        entries = (entry for entry in entries if backend in entry.get("backends", [backend]))
        # Without `test-util` a suite is a part of its crate's, and differs where that does.
        name = suite.name if suite.test_util else suite.crate
        return {test for entry in entries for test in entry["tests"].get(name, [])}

    return Expectations(tests("failing"), tests("hanging"))
