"""Builds a package's test files, and goes on past those that do not compile."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..cli import Failure, run, scratch, write_if_changed
from .package import Package

#: The name under which a library's unit tests count as a file.
LIB = "lib"
#: Likewise for its doctests, which cargo builds as it runs them.
DOC = "doc"
_GROUP = "group-"
#: Signs that a file counts on being the root of its crate, or on its tests' exact names.
_NEEDS_OWN_BINARY = re.compile(r"\bcrate::|current_exe")


@dataclass(frozen=True)
class TestFile:
    name: str
    binary: Path
    #: What the binary puts before the names of this file's tests.
    prefix: str = ""


@dataclass
class Built:
    files: list[TestFile] = field(default_factory=list)
    #: The compiler's messages for each file that did not compile.
    broken: dict[str, str] = field(default_factory=dict)


def list_files(package: Package) -> list[str]:
    """The test files that the suite's features enable."""
    output = run("cargo", "metadata", "--format-version=1", "--no-deps", cwd=package.folder).stdout
    [metadata] = json.loads(output)["packages"]
    enabled = _enabled_features(package, metadata["features"])
    names = (
        _file_name(target)
        for target in metadata["targets"]
        if target["test"] and enabled.issuperset(target.get("required-features", []))
    )
    files = sorted(name for name in names if name and not name.startswith(_GROUP))
    return [*files, DOC] if package.suite.doctests else files


def build(package: Package, names: list[str]) -> Built:
    """Builds files as modules of a few binaries where it can: most of a small binary's cost is
    the runtime's generic code, and the link. A group that fails is built again file by file."""
    built = Built()
    groups = _write_groups(package, names) if package.hosted else {}
    binaries, _ = _compile(package, list(groups))
    for group, binary in binaries.items():
        built.files += [TestFile(name, binary, f"{name}::") for name in groups[group]]

    alone = sorted(set(names) - {DOC, *(file.name for file in built.files)})
    binaries, built.broken = _compile(package, alone)
    built.files += [TestFile(name, binary) for name, binary in binaries.items()]
    return built


def _enabled_features(package: Package, table: dict[str, list[str]]) -> set[str]:
    enabled: set[str] = set()
    pending = package.suite.features + (["default"] if package.suite.default_features else [])
    while pending:
        feature = pending.pop().split("/")[0]
        if feature not in enabled:
            enabled.add(feature)
            pending += table.get(feature, [])
    return enabled


def _file_name(target: dict[str, Any]) -> str | None:
    if "test" in target["kind"]:
        return target["name"]
    return LIB if {"lib", "rlib"} & set(target["kind"]) else None


def _write_groups(package: Package, names: list[str]) -> dict[str, list[str]]:
    tests = package.folder / "tests"
    by_area = defaultdict(list)
    for name in names:
        if not _NEEDS_OWN_BINARY.search((tests / f"{name}.rs").read_text()):
            by_area[_GROUP + name.split("_")[0]].append(name)
    groups = {group: members for group, members in by_area.items() if len(members) > 1}
    for group, members in groups.items():
        modules = (f'#[path = "{name}.rs"]\nmod {name};\n' for name in members)
        write_if_changed(tests / f"{group}.rs", "".join(modules))
    return groups


def feature_flags(package: Package) -> list[str]:
    defaults = [] if package.suite.default_features else ["--no-default-features"]
    return [f"--features={','.join(package.suite.features)}", *defaults]


def cargo_env(package: Package) -> dict[str, str]:
    if not package.suite.unstable:
        # `TOKAIDO_BACKEND` can then name a model of another poller.
        doubles = {"RUSTFLAGS": "--cfg tokaido_doubles"} if package.suite.layout == "tests" else {}
        return {"CARGO_TARGET_DIR": str(scratch() / "target"), **doubles}
    flags = dict.fromkeys(["RUSTFLAGS", "RUSTDOCFLAGS"], "--cfg tokio_unstable")
    return {"CARGO_TARGET_DIR": str(scratch() / "unstable"), **flags}


def _compile(package: Package, names: list[str]) -> tuple[dict[str, Path], dict[str, str]]:
    """The binary of each target that compiles, and the errors of each that does not."""
    binaries: dict[str, Path] = {}
    errors: dict[str, str] = defaultdict(str)
    selections = []
    if tests := [f"--test={name}" for name in names if name != LIB]:
        selections.append(["build", "--keep-going", *tests])
    if LIB in names:
        selections.append(["test", "--no-run", "--lib"])

    for selection in selections:
        done = run(
            "cargo",
            *selection,
            "--message-format=json",
            *feature_flags(package),
            cwd=package.folder,
            env=cargo_env(package),
            check=False,
        )
        for message in map(json.loads, done.stdout.splitlines()):
            if message["reason"] == "compiler-artifact" and message["profile"]["test"]:
                binaries[_file_name(message["target"])] = Path(message["executable"])
            elif message["reason"] == "compiler-message" and message["message"]["level"] == "error":
                ours = Path(message["manifest_path"]).parent == package.folder
                name = _file_name(message["target"]) if ours else None
                errors[name if name in names else ""] += message["message"]["rendered"]
        if done.returncode != 0 and ("" in errors or not errors):
            raise Failure(f"{package.suite.name} does not build:\n{errors[''] or done.stderr}")

    missing = (name for name in names if name not in binaries)
    return binaries, {name: errors[name] or "the library does not compile" for name in missing}
