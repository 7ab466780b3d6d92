"""Small projects outside the checkout, which use tokaido as a user's would."""

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from .cargo import locked_tokios
from .cli import ROOT, run, scratch


class Finding(Exception):
    """A user would have met an error, a warning or a wrong result."""


def cleanly(*command: str | Path, cwd: Path, env: Mapping[str, str] | None = None) -> str:
    """Runs a program that has to succeed without a warning, and returns its output."""
    shared = {"CARGO_TARGET_DIR": str(scratch() / "projects"), "CARGO_TERM_COLOR": "never"}
    done = run(*command, cwd=cwd, env={**shared, **(env or {})}, check=False)
    report = done.stdout + done.stderr
    if done.returncode != 0 or re.search(r"^warning\b", report, re.MULTILINE):
        verb = "failed" if done.returncode != 0 else "warned"
        raise Finding(f"`{shlex.join(map(str, command))}` {verb}:\n{report.strip()}")
    return done.stdout


def migrate(*arguments: str | Path) -> str:
    """Runs the checkout's `tokaido-migrate`, which has to succeed, and returns its output."""
    done = run("cargo", "run", "--quiet", "-p", "tokaido-migrate", "--", *arguments, cwd=ROOT, check=False)
    if done.returncode != 0:
        raise Finding(f"`tokaido-migrate {arguments[0]}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def passes(name: str, check: Callable[..., None], *arguments: object) -> bool:
    """Runs a check that raises what it finds, and prints how it went."""
    try:
        check(*arguments)
    except Finding as finding:
        print(f"{name}: FAILED: {finding}")
        return False
    print(f"{name}: ok")
    return True


@dataclass(frozen=True)
class Project:
    """A package with one binary, named after its folder."""

    folder: Path

    def write(self, main: Path, tables: str) -> None:
        """Writes the manifest. `main` is the binary's source, and `tables` is TOML to add."""
        self.folder.mkdir(parents=True, exist_ok=True)
        name = self.folder.name
        (self.folder / "Cargo.toml").write_text(
            f'[package]\nname = "{name}"\nedition = "2024"\npublish = false\n\n'
            f"[[bin]]\nname = \"{name}\"\npath = '{main}'\n\n{tables}"
        )

    def cargo(self, *arguments: str) -> str:
        return cleanly("cargo", *arguments, cwd=self.folder)

    def expect_tokio(self, expected: str) -> None:
        """Checks which tokio the lockfile holds: `upstream`, `the stand-in` or `none`."""
        kinds = {
            "upstream" if each.get("source", "").startswith("registry+") else "the stand-in"
            for each in locked_tokios(self.folder)
        }
        found = " and ".join(sorted(kinds)) or "none"
        if found != expected:
            raise Finding(f"the tokio in {self.folder.name}'s lockfile is {found}, not {expected}")
