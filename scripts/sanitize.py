#!/usr/bin/env python3
"""Runs the crate's tests under AddressSanitizer, with leak detection, and under ThreadSanitizer.

No report is suppressed, but a child of `fork` is not checked for leaks.
A report fails the run even if it comes from a process that a test started.
First a small program with a bug shows that the sanitizer works on this machine. Linux only.
"""

import argparse
import shutil
from dataclasses import dataclass
from pathlib import Path

from devtools.cli import DATA, Failure, finish, run, scratch
from devtools.suite import COMPILE_TESTS, FEATURES, build_tests, host
from toolchain import library_source


@dataclass(frozen=True)
class Sanitizer:
    name: str
    variable: str
    options: str
    #: The bugs of `data/unsound.rs` that it has to find.
    finds: list[str]
    #: Whether it has to see inside the standard library's locks.
    rebuilds_std: bool


SANITIZERS = [
    Sanitizer("address", "ASAN_OPTIONS", "detect_leaks=1", ["use-after-free", "leak"], False),
    # By default it kills a child of `fork` that starts a thread, as the tests of `fork` do.
    Sanitizer("thread", "TSAN_OPTIONS", "second_deadlock_stack=1:die_after_fork=0", ["race"], True),
]


def build(sanitizer: Sanitizer, names: list[str]) -> dict[str, str]:
    # With a target named, the flags spare the build scripts and the macros.
    flags = ["--target", host(), "--features", FEATURES]
    for name in names:
        flags += ["--lib"] if name == "tokaido" else ["--test", name]
    env = {
        "RUSTC_BOOTSTRAP": "1",
        "RUSTFLAGS": f"-Zsanitizer={sanitizer.name}",
        "CARGO_TARGET_DIR": str(scratch() / "sanitize" / sanitizer.name),
        "CARGO_INCREMENTAL": "0",
    }
    if sanitizer.rebuilds_std:
        flags.append("-Zbuild-std")
        env["__CARGO_TESTS_ONLY_SRC_ROOT"] = str(library_source())
    return build_tests(*flags, *([] if names else ["--tests"]), env=env)


def examine(sanitizer: Sanitizer, *command: str | Path) -> tuple[bool, str, list[Path]]:
    """Runs a program, and returns whether it succeeded, its output and the sanitizer's reports."""
    folder = scratch() / "sanitize" / "reports" / sanitizer.name / Path(command[0]).name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # Some tests ask for more memory than there is, and expect to be refused.
    options = f"{sanitizer.options}:allocator_may_return_null=1:log_path={folder / 'report'}"
    done = run(*command, env={sanitizer.variable: options}, check=False)
    reports = [path for path in folder.iterdir() if "SUMMARY:" in path.read_text(errors="replace")]
    return done.returncode == 0, done.stdout + done.stderr, reports


def check_that_it_works(sanitizer: Sanitizer) -> None:
    program = scratch() / "sanitize" / f"unsound-{sanitizer.name}"
    program.parent.mkdir(parents=True, exist_ok=True)
    flags = [f"-Zsanitizer={sanitizer.name}", "-Cunsafe-allow-abi-mismatch=sanitizer"]
    run("rustc", *flags, DATA / "unsound.rs", "-o", program, env={"RUSTC_BOOTSTRAP": "1"})
    for bug in sanitizer.finds:
        _, output, reports = examine(sanitizer, program, bug)
        if not any(bug in report.read_text() for report in reports):
            raise Failure(f"the {sanitizer.name} sanitizer misses a {bug} here:\n{output}")


def is_clean(sanitizer: Sanitizer, name: str, program: str) -> bool:
    passed, output, reports = examine(sanitizer, program, "--quiet", "--skip", COMPILE_TESTS)
    result = output.rpartition("test result: ")[2].partition("; 0 ignored")[0].strip()
    print(f"{sanitizer.name:8} {name:15} {len(reports)} reports, {result if passed else 'FAILED'}")
    if not passed:
        print(output)
    for report in reports:
        print(f"  {report}")
    return passed and not reports


def check(arguments: argparse.Namespace) -> bool:
    results = []
    for sanitizer in SANITIZERS:
        if arguments.only in (None, sanitizer.name):
            check_that_it_works(sanitizer)
            programs = build(sanitizer, arguments.tests)
            results += [is_clean(sanitizer, *each) for each in sorted(programs.items())]
    return all(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tests", nargs="*", help="folders of tests/, or `tokaido` for the library")
    parser.add_argument("--only", choices=[sanitizer.name for sanitizer in SANITIZERS])
    finish(lambda: check(parser.parse_args()))
