#!/usr/bin/env python3
"""Runs examples/library for each kind of user: on upstream tokio, under the patch, and without std.

The users' manifests are written into a temporary folder. docs/migrating.md explains the library.
"""

import argparse
import tempfile
from pathlib import Path

from devtools.cargo import STAND_IN
from devtools.cli import ROOT, finish
from devtools.project import Finding, Project, passes

LIBRARY = ROOT / "examples" / "library"

UPSTREAM = f"""
[dependencies]
pacer = {{ path = '{LIBRARY}' }}
tokio = {{ version = "1", features = ["rt", "sync", "time"] }}
"""

PATCHED = f"""{UPSTREAM}
[patch.crates-io]
tokio = {{ path = '{STAND_IN}' }}
"""

WITHOUT_STD = f"""
[dependencies]
critical-section = {{ version = "1.2", features = ["restore-state-bool"] }}
libc = {{ version = "0.2", default-features = false }}
pacer = {{ path = '{LIBRARY}', default-features = false, features = ["portable"] }}
tokaido = {{ path = '{ROOT}', default-features = false, features = ["portable"] }}

[profile.dev]
panic = "abort"
"""

#: Each user's name, program, manifest, and the tokio that it has to end up with.
USERS = [
    ("upstream", "hosted.rs", UPSTREAM, "upstream"),
    ("patched", "hosted.rs", PATCHED, "the stand-in"),
    ("without-std", "bare.rs", WITHOUT_STD, "none"),
]


def consume(project: Project, program: str, tables: str, tokio: str) -> None:
    project.write(LIBRARY / "consumers" / program, tables)
    output = project.cargo("run")
    if output.split() != ["1", "2", "3"]:
        raise Finding(f"the program printed {output!r}")
    project.expect_tokio(tokio)
    if tokio == "upstream" and "tokaido v" in project.cargo("tree"):
        raise Finding("the library brings tokaido to a user of upstream")


def main() -> bool:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return all([passes(name, consume, Project(Path(folder, name)), *user) for name, *user in USERS])


if __name__ == "__main__":
    finish(main)
