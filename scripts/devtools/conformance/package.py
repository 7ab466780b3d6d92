"""Lays a suite out in the scratch folder, as a package on upstream or on the stand-in."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import cargo
from ..cli import ROOT, Failure, run, scratch, write_if_changed
from .doc_examples import write_test_files
from .suites import Suite, load_suites

Manifest = dict[str, Any]

#: A function at the top level of a file, with its attributes.
_TEST = re.compile(r"^(?:#\[.*\n)*(?:async )?fn .*\{\n(?:.*\n)*?\}\n", re.MULTILINE)
_PAUSES = re.compile(r"start_paused|time::(pause|advance|resume)\(")


@dataclass(frozen=True)
class Package:
    suite: Suite
    folder: Path

    @property
    def hosted(self) -> bool:
        """Whether the manifest is ours, so that we choose which binary a test file goes into."""
        return self.suite.layout != "published"


def prepare(suite: Suite, *, upstream: bool, seeded: bool = False) -> Package:
    home = scratch() / "suites" / f"{suite.name}-{suite.version}"
    published = home / "published"
    if not published.exists():
        cargo.unpack(suite.crate, suite.version, published)

    package = Package(suite, home / ("upstream" if upstream else "tokaido"))
    if not package.folder.exists():
        shutil.copytree(published, package.folder)
        if not suite.lockfile:
            (package.folder / "Cargo.lock").unlink(missing_ok=True)
        if suite.layout == "docs":
            shutil.rmtree(package.folder / "tests")
    if suite.layout == "docs":
        write_test_files(package.folder / "tests", suite.features)

    manifest = cargo.read_toml(published / "Cargo.toml")
    if package.hosted:
        manifest = _host_manifest(suite, manifest)
    manifest = _merged(manifest, suite.manifest)
    for unused in suite.without:
        del manifest["dev-dependencies"][unused]
    manifest["workspace"] = {}
    # One profile for all suites, so that they share the builds of their dependencies.
    manifest["profile"] = _merged({"dev": {"debug": 0}}, suite.manifest.get("profile", {}))
    if not upstream:
        manifest["patch"] = {"crates-io": {"tokio": {"path": str(cargo.STAND_IN)}}}
        if suite.layout == "tests":
            features = ["io-uring"] if suite.test_util else []
            manifest["dependencies"]["tokaido"] = {"path": str(ROOT), "features": features}
        elif seeded:
            tokaido = {"path": str(ROOT), "features": ["test-util"]}
            manifest.setdefault("dev-dependencies", {})["tokaido"] = tokaido
    if not suite.test_util:
        _leave_out_test_util(package, published, manifest)
    write_if_changed(package.folder / "Cargo.toml", cargo.toml_document(manifest))
    _lock_tokio(package.folder, upstream=upstream)
    if not suite.test_util:
        command = ["cargo", "tree", "--prefix=none", "--format={p} {f}"]
        if "test-util" in run(*command, cwd=package.folder).stdout:
            raise Failure(f"a dependency of {suite.name} turns on `test-util`")
    return package


def _host_manifest(suite: Suite, tokio: Manifest) -> Manifest:
    """A package with tokio's features and dev-dependencies, in which tokio is a dependency."""
    features = {
        name: [each for each in enables if each in tokio["features"]]
        for name, enables in tokio["features"].items()
    }
    return {
        "package": {
            "name": f"{suite.name}-suite",
            "version": suite.version,
            "edition": tokio["package"]["edition"],
            "homepage": tokio["package"]["homepage"],  # A test reads the manifest for it.
            "autolib": False,
        },
        "features": features,
        "dependencies": {"tokio": {"version": suite.version, "features": suite.features}},
        "dev-dependencies": tokio["dev-dependencies"],
        "target": {
            platform: {"dev-dependencies": tables["dev-dependencies"]}
            for platform, tables in tokio["target"].items()
            if "dev-dependencies" in tables
        },
        "lints": {"rust": {"warnings": "allow"}},
    }


def _leave_out_test_util(package: Package, published: Path, manifest: Manifest) -> None:
    """Cuts the tests that pause the clock, and has tokio-test no longer turn the feature on."""
    for file in (published / "tests").glob("*.rs"):
        kept = _TEST.sub(lambda test: "" if _PAUSES.search(test[0]) else test[0], file.read_text())
        write_if_changed(package.folder / "tests" / file.name, kept)

    helper = package.folder.parent / "tokio-test"
    if not helper.exists():
        cargo.unpack("tokio-test", load_suites()["tokio-test"].version, helper)
        tables = cargo.read_toml(helper / "Cargo.toml")
        tables["dependencies"]["tokio"]["features"].remove("test-util")
        write_if_changed(helper / "Cargo.toml", cargo.toml_document(tables))
    patches = manifest.setdefault("patch", {}).setdefault("crates-io", {})
    patches["tokio-test"] = {"path": str(helper)}


def _merged(base: Manifest, extra: Manifest) -> Manifest:
    merged = dict(base)
    for key, value in extra.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if nested else value
    return merged


def _lock_tokio(folder: Path, *, upstream: bool) -> None:
    """Makes sure of which tokio gets linked: cargo only warns of a patch that it does not use."""
    version = cargo.TOKIO_VERSION if upstream else cargo.STAND_IN_VERSION

    def is_right() -> bool:
        found = [(each["version"], "source" in each) for each in cargo.locked_tokios(folder)]
        return found == [(version, upstream)]

    run("cargo", "update", "--workspace", cwd=folder)
    if not is_right():
        # Left to choose, cargo keeps upstream sooner than move a locked version that we need newer.
        precise = ["--precise", version]
        for locked in cargo.locked_tokios(folder)[:1]:
            run("cargo", "update", f"tokio@{locked['version']}", *precise, cwd=folder)
    if not is_right():
        wanted = f"tokio {cargo.TOKIO_VERSION}" if upstream else "the stand-in"
        raise Failure(f"{folder} does not resolve to {wanted} alone")
