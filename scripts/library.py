#!/usr/bin/env python3
"""Runs examples/library by each recipe of docs/no-std.md, for each kind of user.

With its default features it is a library on plain tokio, and with `portable` it names tokaido. The
users' manifests are written into a temporary folder.
"""

import argparse
import tempfile
from pathlib import Path

from devtools.cargo import STAND_IN
from devtools.cli import ROOT, finish
from devtools.project import Finding, Project, migrate, passes

LIBRARY = ROOT / "examples" / "library"

ON_TOKIO = f"pacer = {{ path = '{LIBRARY}' }}"
ON_TOKAIDO = f"pacer = {{ path = '{LIBRARY}', default-features = false, features = ['portable'] }}"

TOKIO = "tokio = { version = '1', features = ['macros', 'rt', 'sync', 'time'] }"
PATCH = f"[patch.crates-io]\ntokio = {{ path = '{STAND_IN}' }}"
WITH_STD = f"tokaido = {{ path = '{ROOT}' }}"
PORTABLE = f"tokaido = {{ path = '{ROOT}', default-features = false, features = ['portable'] }}"
#: bare.rs shares its host with examples/no-std, which calls the crate `tokaido`.
THROUGH_TOKIO = "tokaido = { package = 'tokio', version = '1' }"
BARE = """critical-section = { version = "1.2", features = ["restore-state-bool"] }
libc = { version = "0.2", default-features = false }

[profile.dev]
panic = "abort"
"""

#: Each user's name, program, dependencies, and the tokio that it has to end up with.
USERS = [
    ("upstream", "hosted.rs", [ON_TOKIO, TOKIO], "upstream"),
    ("patched", "hosted.rs", [ON_TOKIO, TOKIO, PATCH], "the stand-in"),
    ("without-std", "bare.rs", [ON_TOKIO, THROUGH_TOKIO, BARE], "the stand-in"),
    ("portable-upstream", "beside.rs", [ON_TOKAIDO, TOKIO, WITH_STD], "upstream"),
    ("portable-patched", "hosted.rs", [ON_TOKAIDO, TOKIO, PATCH], "the stand-in"),
    ("portable-without-std", "bare.rs", [ON_TOKAIDO, PORTABLE, BARE], "none"),
]


def consume(project: Project, program: str, lines: list[str], tokio: str) -> None:
    project.write(LIBRARY / "consumers" / program, "\n".join(["[dependencies]", *lines]))
    if THROUGH_TOKIO in lines:
        migrate("apply", "--no-std", "--vendor", project.folder)
    if program == "bare.rs":
        migrate("audit", "--no-std", project.folder)
    output = project.cargo("run")
    if output.split() != ["1", "2", "3"]:
        raise Finding(f"the program printed {output!r}")
    project.expect_tokio(tokio)
    if lines == [ON_TOKIO, TOKIO] and "tokaido v" in project.cargo("tree"):
        raise Finding("the library brings tokaido to a user of upstream")


def main() -> bool:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return all([passes(name, consume, Project(Path(folder, name)), *user) for name, *user in USERS])


if __name__ == "__main__":
    finish(main)
