"""Published crates, manifests and lockfiles."""

import json
import os
import tarfile
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from .cli import ROOT, Failure, run

STAND_IN = ROOT / "compat" / "tokio"


def read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text())


_STAND_IN_PACKAGE = read_toml(STAND_IN / "Cargo.toml")["package"]
STAND_IN_VERSION: str = _STAND_IN_PACKAGE["version"]
#: The release of tokio whose API and tests we follow.
TOKIO_VERSION: str = _STAND_IN_PACKAGE["metadata"]["follows"]


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{json.dumps(key)} = {toml_value(item)}" for key, item in value.items())
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def toml_document(tables: dict[str, Any]) -> str:
    return "".join(f"{json.dumps(key)} = {toml_value(value)}\n" for key, value in tables.items())


def unpack(crate: str, version: str, into: Path) -> None:
    """Fetches a published crate through cargo, and unpacks it as the new folder `into`."""
    into.parent.mkdir(parents=True, exist_ok=True)
    run("cargo", "info", "--registry", "crates-io", f"{crate}@{version}", cwd=into.parent)
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    archive = next(home.glob(f"registry/cache/*/{crate}-{version}.crate"), None)
    if archive is None:
        raise Failure(f"cargo did not leave {crate} {version} in its cache under {home}")
    with tempfile.TemporaryDirectory(dir=into.parent) as staging, tarfile.open(archive) as tar:
        tar.extractall(staging, filter="data")
        (Path(staging) / f"{crate}-{version}").rename(into)


def locked_tokios(package: Path) -> list[dict[str, Any]]:
    """The lockfile's entries for tokio 1.x. Only upstream's has a `source`."""
    entries = read_toml(package / "Cargo.lock")["package"]
    return [each for each in entries if each["name"] == "tokio" and each["version"][:2] == "1."]
