#!/usr/bin/env python3
"""Fuzzes what the project parses, with libFuzzer. It needs a C++ compiler.

Each target starts from the project's own files. Its corpus stays in the scratch folder, so a later
run goes on from there, and so does an input that fails.
"""

import argparse
import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from devtools.cli import ROOT, Failure, finish, run, scratch
from devtools.suite import host
from toolchain import require

COVERAGE = [
    # Under the usual `fuzzing`, proc-macro2 would keep no positions.
    "--cfg tokaido_fuzzing",
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=4",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
]


def files(pattern: str) -> list[str]:
    return [(ROOT / name).read_text() for name in run("git", "ls-files", pattern).stdout.split()]


def matches(pattern: str) -> list[str]:
    return [found for text in files("*.rs") for found in re.findall(pattern, text)]


def arguments() -> list[str]:
    return [text.replace(",", " ,") for text in matches(r"#\[\w+::(?:main|test)\((.*)\)\]")]


def manifests() -> list[str]:
    return [
        *files("*Cargo.toml"),
        '[dependencies]\ntokio = "~1.4" # c\n[patch]\ncrates-io = { a = { path = "a" } }\n',
        '[target."a".dependencies]\r\ntokio.version = "1"\r\ntokio.default-features = false\r\n',
        "dependencies = { a.package = 'tokio', a.git = 'g', a.rev = 'r', a.features = [] }",
        '[workspace.dependencies.tokio]\nversion = "<1.5"\n[patch.crates-io]\na.path = "a"',
    ]


def paragraphs() -> list[str]:
    return [each for text in files("*.rs") for each in text.split("\n\n") if "cfg" in each]


@dataclass(frozen=True)
class Target:
    seeds: Callable[[], Iterable[str]]
    longest: int


TARGETS = {
    "arguments": Target(arguments, 200),
    "cfg": Target(lambda: matches(r"#!?\[cfg\((.*)\)\]"), 300),
    "manifest": Target(manifests, 500),
    "source": Target(paragraphs, 500),
}


def fuzz(name: str, seconds: int) -> bool:
    folder = scratch() / "fuzz"
    corpus = folder / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in TARGETS[name].seeds():
        (corpus / hashlib.sha1(seed.encode()).hexdigest()).write_text(seed)
    limits = [f"-max_total_time={seconds}", f"-max_len={TARGETS[name].longest}", "-timeout=20"]
    program = folder / host() / "release" / name
    keep = f"-artifact_prefix={folder / name}-"
    done = run(program, corpus, *limits, keep, env={"RUST_BACKTRACE": "0"}, check=False)
    lines = done.stderr.splitlines()
    if done.returncode != 0:
        print(f"{name}: FAILED", *lines[-20:], sep="\n")
        return False
    runs, edges = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", done.stderr)[-1]
    print(f"{name}: ok, {int(runs):,} inputs, {int(edges):,} edges")
    return True


def check(names: list[str], seconds: int) -> bool:
    if unknown := [name for name in names if name not in TARGETS]:
        raise Failure(f"no target is named `{unknown[0]}`; there are: {' '.join(TARGETS)}")
    require("c++", "g++")
    # With a target named, the flags spare the build scripts and the macros.
    env = {"RUSTFLAGS": " ".join(COVERAGE), "CARGO_TARGET_DIR": str(scratch() / "fuzz")}
    run("cargo", "build", "--release", "--target", host(), cwd=ROOT / "fuzz", env=env)
    return all([fuzz(name, seconds) for name in names or TARGETS])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("targets", nargs="*", help=f"only these, of: {' '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=120, help="for each (default: 120)")
    options = parser.parse_args()
    finish(lambda: check(options.targets, options.seconds))
