#!/usr/bin/env python3
"""Runs ruff and mypy on each Python file that was added since a revision. Tests get ruff only.

It installs both tools, at fixed versions, into a virtual environment in the scratch folder.

example:
  scripts/lint_python.py d22180f
"""

import argparse
import sys
from pathlib import Path, PurePosixPath

from devtools.cli import ROOT, finish, run, scratch

TOOLS = ["ruff==0.14.0", "mypy==1.18.2"]
RUFF_OPTIONS = ["--isolated", "--no-cache", "--line-length=100", "--target-version=py311"]
RUFF_RULES = "--select=E,F,W,B,UP,SIM"
# Older modules lend their types, but are not checked themselves.
MYPY_OPTIONS = ["--strict", "--follow-imports=silent", "--python-version=3.11"]


def added_since(revision: str) -> list[str]:
    """The new Python files, whether git tracks them yet or not."""
    tracked = ["diff", "-z", "--name-only", "--find-renames", "--diff-filter=A", revision]
    untracked = ["ls-files", "-z", "--others", "--exclude-standard"]
    listed = "".join(run("git", *query, "--", "*.py").stdout for query in (tracked, untracked))
    return sorted(filter(None, listed.split("\0")))


def is_test(file: str) -> bool:
    path = PurePosixPath(file)
    return "tests" in path.parts or path.stem.startswith("test_") or path.stem.endswith("_test")


def install_tools() -> Path:
    """Returns the Python of an environment that has the tools."""
    environment = scratch() / "python-tools"
    python = environment / "bin" / "python"
    if not python.exists() or run(python, "-m", "pip", "--version", check=False).returncode != 0:
        run(sys.executable, "-m", "venv", "--clear", environment)
    run(python, "-m", "pip", "install", "--quiet", *TOOLS)
    return python


def passes(python: Path, tool: list[str], files: list[str]) -> bool:
    if not files:
        return True
    done = run(python, "-m", *tool, *files, env={"MYPYPATH": str(ROOT / "scripts")}, check=False)
    print(f"{tool[0]}: {(done.stdout + done.stderr).strip()}")
    return done.returncode == 0


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("revision")
    files = added_since(parser.parse_args().revision)
    print("New Python files:", *files or ["none"])
    python = install_tools()
    mypy = ["mypy", *MYPY_OPTIONS, f"--cache-dir={scratch() / 'mypy-cache'}"]
    results = [
        passes(python, ["ruff", "check", *RUFF_OPTIONS, RUFF_RULES], files),
        passes(python, mypy, [file for file in files if not is_test(file)]),
    ]
    return all(results)


if __name__ == "__main__":
    finish(main)
