#!/usr/bin/env python3
"""Checks that the library's dependencies point one way.

The layers are `sys`, `engine`, `options` and then the public modules, and each uses only itself and
those before it. The one exception is `src/engine/mod.rs`, which plugs options into the seams.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

Module = tuple[str, ...]

LAYERS = ("sys", "engine", "options")

TOKEN = re.compile(r'//.*|r#"[\s\S]*?"#|"(?:\\[\s\S]|[^"\\])*"|\'\\?.\'|::|\w+|[{},;]')
#: Tests of one part may set their scene with any other, and with the public API.
TESTS = re.compile(r"#\[cfg\((?:all\()?test\b.*\]\nmod tests \{[\s\S]*")


def module_of(path: Path, source: Path) -> Module:
    parts = path.relative_to(source).with_suffix("").parts
    return parts[:-1] if parts[-1] == "mod" else parts


def paths_from(tokens: list[str], start: int, prefix: Module) -> tuple[list[Module], int]:
    """Reads a path or a tree of them at `start`. Returns the whole paths, and where they end."""
    index = start
    while tokens[index] != "{":
        word = tokens[index]
        if word == "super":
            prefix = prefix[:-1]
        elif word == "crate":
            prefix = ()
        elif word != "self":
            prefix = (*prefix, word)
        if tokens[index + 1] != "::":
            return [prefix], index + 1
        index += 2
    found: list[Module] = []
    while tokens[index] != "}":
        index += 1
        if tokens[index] != "}":
            paths, index = paths_from(tokens, index, prefix)
            found += paths
        while tokens[index] not in ",}":
            index += 1
    return found, index + 1


def paths_in(text: str, module: Module) -> Iterator[Module]:
    """The paths in `text` that begin with `crate` or `super`, each from the crate's root."""
    code = TESTS.sub("", text).replace("::*", "::self")
    tokens = [token for token in TOKEN.findall(code) if token[:2] != "//"] + [";"]
    index = 0
    while index < len(tokens) - 1:
        if tokens[index] in ("crate", "super") and tokens[index + 1] == "::":
            paths, index = paths_from(tokens, index, module)
            yield from paths
        else:
            index += 1


def may_use(user: Module, used: Module) -> bool:
    if user == ("engine",) and used[0] == "options":
        return True
    return used[0] in LAYERS[: LAYERS.index(user[0]) + 1]


def violations(source: Path) -> Iterator[str]:
    for layer in LAYERS:
        for path in sorted((source / layer).rglob("*.rs")):
            module = module_of(path, source)
            for used in sorted(set(paths_in(path.read_text(), module))):
                if used and not may_use(module, used):
                    yield f"{path.relative_to(source.parent)} uses {'::'.join(used)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parent.parent / "src"
    parser.add_argument("source", nargs="?", type=Path, default=default, help="the folder src")
    found = list(violations(parser.parse_args().source))
    print(*found, f"{len(found)} uses point upwards", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
