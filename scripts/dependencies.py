#!/usr/bin/env python3
"""Checks what the published crates bring into a user's build, on every platform.

Each dependency has a permissive licence, comes from crates.io and, save for the Windows bindings, is
there in one version. With `sync` alone or `rt` alone, tokaido needs only a handful of them.
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterator

from devtools.cli import finish, run

LICENCES = {"Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "ISC", "MIT", "Unicode-3.0", "Zlib"}
CRATES_IO = "registry+https://github.com/rust-lang/crates.io-index"
HANDFUL = 5

#: `polling` and `socket2` require different versions of these. Only Windows builds them.
MAY_REPEAT = {"windows-link", "windows-sys"}


def tree(*flags: str) -> set[tuple[str, str]]:
    """The name and version of each crate that a build needs."""
    listing = run("cargo", "tree", "--edges", "normal,build", "--prefix", "none", *flags).stdout
    return set(re.findall(r"^(\S+) v(\S+)", listing, re.MULTILINE))


def permits(expression: str) -> bool:
    """Whether an SPDX expression can be met with `LICENCES`. A `/` is the old way to write `OR`."""
    while inner := re.search(r"\(([^()]*)\)", expression):
        expression = expression.replace(inner[0], "MIT" if permits(inner[1]) else "none")
    choices = re.split(r" OR |/", expression)
    return any({term.strip() for term in each.split(" AND ")} <= LICENCES for each in choices)


def faults() -> Iterator[str]:
    metadata = json.loads(run("cargo", "metadata", "--format-version=1", "--all-features").stdout)
    needed = tree("--workspace", "--all-features", "--target", "all")
    versions = defaultdict(list)
    for package in metadata["packages"]:
        name, version = package["name"], package["version"]
        if (name, version) not in needed or package["id"] in metadata["workspace_members"]:
            continue
        versions[name].append(version)
        if not permits(package["license"] or ""):
            yield f"{name} {version} has the licence {package['license']}"
        if package["source"] != CRATES_IO:
            yield f"{name} {version} comes from {package['source'] or package['manifest_path']}"
    print(f"{len(versions)} dependencies in all")
    for name, found in versions.items():
        if len(found) > 1 and name not in MAY_REPEAT:
            yield f"{name} is there as {' and '.join(found)}"

    for feature in ["sync", "rt"]:
        crates = {name for name, _ in tree("-p", "tokaido", "--features", feature)} - {"tokaido"}
        print(f"with `{feature}` alone: {', '.join(sorted(crates))}")
        if len(crates) > HANDFUL:
            yield f"`{feature}` alone needs more than {HANDFUL} crates"


def main() -> bool:
    argparse.ArgumentParser(description=__doc__).parse_args()
    found = list(faults())
    for fault in found:
        print(f"fault: {fault}")
    return not found


if __name__ == "__main__":
    finish(main)
