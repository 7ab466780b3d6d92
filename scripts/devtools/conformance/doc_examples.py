"""Turns the examples in tokio's docs into test files.

Rustdoc would compile and link each of them apart, which takes ten times as long.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..api.subject import UPSTREAM
from ..cli import write_if_changed

_BLOCK = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
_HIDDEN = re.compile(r"^(\s*)#(?: |$|(?=#))", re.MULTILINE)
#: A block with any other tag is not Rust, or is not meant to compile.
_TAGS = {"rust", "no_run", "should_panic", "ignore-wasm"}


def write_test_files(folder: Path, features: list[str]) -> None:
    """Writes one file for each of tokio's source files, named as `sync_mutex.rs` is."""
    files: dict[str, dict[str, str]] = defaultdict(dict)
    for item in UPSTREAM.rustdoc(features)["index"].values():
        if item["crate_id"] == 0 and item["docs"] and item["span"]:
            source = item["span"]["filename"].rpartition("/src/")[2].removesuffix(".rs")
            line = item["span"]["begin"][0]
            for number, module in enumerate(_examples(item["docs"]), start=1):
                name = f"{item['name'] or 'item'}_{line}_{number}"
                files["root" if source == "lib" else source.replace("/", "_")][name] = module
    for file, modules in files.items():
        text = "".join(f"mod {name} {{\n{body}}}\n" for name, body in sorted(modules.items()))
        write_if_changed(folder / f"{file}.rs", text)


def _examples(docs: str) -> Iterator[str]:
    for info, code in _BLOCK.findall(docs):
        tags = set(re.findall(r"[\w-]+", info))
        if tags <= _TAGS:
            yield _as_test(_HIDDEN.sub(r"\1", code), tags)


def _as_test(code: str, tags: set[str]) -> str:
    # An example's own `main`, if it has one, shadows the empty one.
    if code.rstrip().endswith("(())"):
        example = f"fn example() -> Result<(), impl std::fmt::Debug> {{\n{code}}}\n"
    else:
        example = f"fn example() -> impl std::process::Termination {{\n{code};\nmain() }}\n"

    if "no_run" in tags:
        test = "#[test] fn compiles() {}"
    elif "should_panic" in tags:
        test = "#[test] #[should_panic] fn panics() { example(); }"
    else:
        test = "#[test] fn runs() -> impl std::process::Termination { example() }"
    return f"fn main() {{}}\n{example}{test}\n"
