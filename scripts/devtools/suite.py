"""Building the crate's test programs, to run them without cargo."""

import json
from collections.abc import Mapping

from .cli import run

FEATURES = "full,test-util,portable"


def host() -> str:
    return run("rustc", "-vV").stdout.split("host: ")[1].split()[0]


def build_tests(*flags: str, env: Mapping[str, str] | None = None) -> dict[str, str]:
    """Builds the tests that `flags` select, and returns each one's program by its name."""
    command = ["cargo", "test", "--no-run", "--message-format", "json-render-diagnostics", *flags]
    messages = map(json.loads, run(*command, env=env).stdout.splitlines())
    tests = [each for each in messages if each.get("executable") and each["profile"]["test"]]
    return {each["target"]["name"]: each["executable"] for each in tests}
