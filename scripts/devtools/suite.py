"""Building the crate's test programs, to run them without cargo."""

import json
from collections.abc import Mapping
from pathlib import Path

from .cli import ROOT, run

FEATURES = "full,test-util,portable"
WINDOWS = "x86_64-pc-windows-gnu"

#: These tests run the compiler, and none of the crate's code.
COMPILE_TESTS = "compile::"


def host() -> str:
    return run("rustc", "--print", "host-tuple").stdout.strip()


def build_tests(
    *flags: str, cwd: Path = ROOT, env: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Builds the tests that `flags` select, and returns each one's program by its name."""
    command = ["cargo", "test", "--no-run", "--message-format", "json-render-diagnostics", *flags]
    messages = map(json.loads, run(*command, cwd=cwd, env=env).stdout.splitlines())
    tests = [each for each in messages if each.get("executable") and each["profile"]["test"]]
    return {each["target"]["name"]: each["executable"] for each in tests}
