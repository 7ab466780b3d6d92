"""How a script starts, runs other programs, and ends."""

import argparse
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "scripts" / "data"


class Failure(Exception):
    """A check could not be carried out, as opposed to having found something."""


def scratch() -> Path:
    """The folder for outside code and its builds: `TOKAIDO_SCRATCH`, or else `target/scratch`."""
    return Path(os.environ.get("TOKAIDO_SCRATCH") or ROOT / "target" / "scratch").resolve()


def chosen_checks(description: str | None, checks: Collection[str]) -> list[str]:
    """The checks that the command line names, or all of them if it names none."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checks", nargs="*", metavar="CHECK", help="the default is all of them")
    names = parser.parse_args().checks or list(checks)
    if unknown := [name for name in names if name not in checks]:
        parser.error(f"there is no check `{unknown[0]}`: choose from {', '.join(checks)}")
    return names


def run(
    *command: str | Path, cwd: Path = ROOT, env: Mapping[str, str] | None = None, check: bool = True
) -> subprocess.CompletedProcess[str]:
    """Runs a program to its end and captures its output. `env` adds to the environment."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except FileNotFoundError as error:
        raise Failure(f"cannot run `{words[0]}` in {cwd}: {error}") from error
    if check and done.returncode != 0:
        raise Failure(f"`{shlex.join(words)}` failed in {cwd}:\n{done.stderr.strip()}")
    return done


def write_if_changed(path: Path, text: str) -> None:
    """Writes a file but spares its time stamp where it can, since cargo rebuilds by it."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def finish(check: Callable[[], bool]) -> NoReturn:
    """Exits with 0 if `check` passes, 1 if it finds something, and 2 if it cannot tell."""
    sys.stdout.reconfigure(line_buffering=True)
    try:
        sys.exit(0 if check() else 1)
    except Failure as failure:
        print(f"error: {failure}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
