#!/usr/bin/env python3
"""Shows that the loom models can fail: plants each bug of scripts/plants/*.toml in a copy of the
crate, and expects its model to catch it.

A plant is a `[[plant]]` table with `name`, `file`, `find` (text that occurs once in the file),
`replace` and `model` (a test filter). Its model has to pass without the bug, and the bug has to
compile. Exits with 0 if every plant is caught, 1 if one is not, and 2 if it cannot tell.
"""

import argparse
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from devtools.cargo import read_toml
from devtools.cli import ROOT, Failure, finish, scratch, write_if_changed
from devtools.suite import build_tests

#: What cargo needs to build the library's own tests.
SOURCES = ["Cargo.toml", "README.md", "compat", "docs", "examples", "migrate", "src", "tests"]
#: A model that runs for longer has shown nothing.
TIME_LIMIT_SECONDS = 600


@dataclass(frozen=True)
class Plant:
    name: str
    file: str
    find: str
    replace: str
    model: str

    def planted(self, root: Path) -> str:
        """The text of the file, with the bug in it."""
        path = root / self.file
        text = path.read_text() if path.is_file() else ""
        if (count := text.count(self.find)) != 1:
            raise Failure(f"{self.name}: `find` occurs {count} times in {self.file}, and not once")
        return text.replace(self.find, self.replace)


def read_plants() -> list[Plant]:
    plants = []
    for path in sorted((ROOT / "scripts" / "plants").glob("*.toml")):
        try:
            plants += [Plant(**table) for table in read_toml(path)["plant"]]
        except (KeyError, TypeError, ValueError) as error:
            raise Failure(f"{path} is not a list of plants: {error}") from error
    return plants


def copy_crate(copy: Path) -> None:
    """Makes `copy` match the sources. Files that match keep their time stamps, and their builds."""

    def files(root: Path) -> set[Path]:
        found = [path for name in SOURCES for path in [root / name, *(root / name).rglob("*")]]
        relative = {path.relative_to(root) for path in found if path.is_file()}
        return {path for path in relative if "target" not in path.parts}

    wanted = files(ROOT)
    for path in files(copy) - wanted:
        (copy / path).unlink()
    for path in wanted:
        source, target = ROOT / path, copy / path
        if not target.exists() or target.read_bytes() != source.read_bytes():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    if (ROOT / "Cargo.lock").exists():
        write_if_changed(copy / "Cargo.lock", (ROOT / "Cargo.lock").read_text())


def build(copy: Path) -> str:
    """Builds the models, and returns the path of their program."""
    env = {"RUSTFLAGS": "--cfg loom", "CARGO_TARGET_DIR": str(copy / "target")}
    return build_tests("--lib", "--features", "full", cwd=copy, env=env)["tokaido"]


def passes(program: str, model: str) -> bool:
    """Any failure counts, since loom often ends in an abort after its first panic."""
    try:
        done = subprocess.run(
            [program, model], capture_output=True, text=True, timeout=TIME_LIMIT_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise Failure(f"`{model}` did not end within {TIME_LIMIT_SECONDS} s") from error
    if re.search(r"^running 0 tests", done.stdout, re.MULTILINE):
        raise Failure(f"no model matches `{model}`")
    return done.returncode == 0


def is_caught(plant: Plant, copy: Path) -> bool:
    path = copy / plant.file
    original = path.read_text()
    path.write_text(plant.planted(copy))
    try:
        return not passes(build(copy), plant.model)
    finally:
        path.write_text(original)


def check(arguments: argparse.Namespace) -> bool:
    names = arguments.names or [""]
    plants = [plant for plant in read_plants() if any(name in plant.name for name in names)]
    if not plants:
        raise Failure(f"no plant has {' or '.join(map(repr, names))} in its name")
    for plant in plants:
        plant.planted(ROOT)
    if arguments.list:
        print("\n".join(plant.name for plant in plants))
        return True

    copy = scratch() / "plants"
    copy_crate(copy)
    program = build(copy)
    for model in sorted({plant.model for plant in plants}):
        if not passes(program, model):
            raise Failure(f"`{model}` fails with no bug planted")

    caught = 0
    for plant in plants:
        outcome = is_caught(plant, copy)
        print(f"{'caught' if outcome else 'MISSED'}  {plant.name}")
        caught += outcome
    print(f"{caught} of {len(plants)} plants caught")
    return caught == len(plants)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the plants with one of these in their name")
    parser.add_argument("--list", action="store_true", help="only check that the plants apply")
    finish(lambda: check(parser.parse_args()))
