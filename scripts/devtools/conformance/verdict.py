"""Judges a run: whatever passes on upstream passes here, but for the listed differences."""

from dataclasses import dataclass, field

from .execute import Outcome, Status
from .suites import Expectations


@dataclass
class Verdict:
    passed: int = 0
    #: Tests that fail, as listed.
    differing: int = 0
    #: What is wrong, by test, with the test's output.
    problems: dict[str, str] = field(default_factory=dict)


def judge(outcomes: dict[str, Outcome], required: set[str], expected: Expectations) -> Verdict:
    """A listed test has to fail outright: a pass makes the list stale, and a hang is a fault."""
    verdict = Verdict()
    for test in sorted(required):
        outcome = outcomes.get(test)
        if outcome is None:
            verdict.problems[f"{test} is missing"] = ""
        elif test in expected.hanging:
            verdict.differing += 1
        elif test in expected.failing and outcome.status is Status.FAILED:
            verdict.differing += 1
        elif test in expected.failing and outcome.status is Status.PASSED:
            verdict.problems[f"{test} passed, but is listed in differences.toml"] = ""
        elif outcome.status is Status.PASSED:
            verdict.passed += 1
        else:
            verdict.problems[f"{test} {outcome.status}"] = outcome.output
    return verdict
