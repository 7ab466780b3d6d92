"""The crates to compare. Each is reached as `tokio`, from a small package that depends on it."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

from ..cargo import TOKIO_VERSION, toml_document
from ..cli import ROOT, run, scratch, write_if_changed

Json = dict[str, Any]

_RUSTDOC_FLAGS = "-Zunstable-options --output-format=json --document-hidden-items --cap-lints=allow"
#: In a list of features, it stands for the `cfg` of that name.
UNSTABLE = "tokio_unstable"


@dataclass(frozen=True)
class Subject:
    name: str
    #: tokaido's folder, or None for upstream.
    path: Path | None

    @property
    def crate(self) -> str:
        return "tokaido" if self.path else "tokio"

    def host(self, features: Sequence[str], main: str = "fn main() {}\n") -> Path:
        """Writes the package that depends on this crate, and returns its folder."""
        source = {"path": str(self.path)} if self.path else {"version": f"={TOKIO_VERSION}"}
        named = [name for name in features if name != UNSTABLE]
        options = {"features": named, "default-features": "portable" not in features}
        manifest = {
            "package": {"name": f"on-{self.name}", "version": "0.0.0", "edition": "2021"},
            "dependencies": {"tokio": {"package": self.crate, **source, **options}},
            "profile": {"dev": {"debug": 0}},
            "workspace": {},
        }
        folder = scratch() / "api" / self.name
        write_if_changed(folder / "Cargo.toml", toml_document(manifest))
        write_if_changed(folder / "src" / "main.rs", main)
        return folder

    def rustdoc(
        self, features: Sequence[str], flags: Sequence[str] = (), env: Mapping[str, str] = {}
    ) -> Json:
        """Rustdoc's JSON. `flags` and `env` are what cargo needs for another target."""
        target = flags[flags.index("--target") + 1] if flags else ""
        digest = f"{crc32(' '.join(features).encode()):x}"
        choice = ["unstable", digest] if UNSTABLE in features else features
        saved = scratch() / "api" / f"{self.name}-{'+'.join([*choice, target])}.json"
        if self == CURRENT or not saved.exists():
            command = ["cargo", "doc", "--no-deps", f"--package={self.crate}", *flags]
            variables = {**env, **cargo_env(features)}
            variables["RUSTDOCFLAGS"] = f"{_RUSTDOC_FLAGS} {variables.get('RUSTFLAGS', '')}"
            run(*command, cwd=self.host(features), env=variables)
            shutil.move(_target_folder() / target / "doc" / f"{self.crate}.json", saved)
        return json.loads(saved.read_text())


UPSTREAM = Subject("upstream", None)
CURRENT = Subject("current", ROOT)


def at_revision(revision: str) -> Subject:
    commit = run("git", "rev-parse", "--short=12", f"{revision}^{{commit}}").stdout.strip()
    folder = scratch() / "api" / f"source-{commit}"
    if not folder.exists():
        archive = folder.with_suffix(".tar")
        archive.parent.mkdir(parents=True, exist_ok=True)
        run("git", "archive", f"--output={archive}", commit)
        shutil.unpack_archive(archive, folder, filter="data")
        archive.unlink()
    return Subject(f"revision-{commit}", folder)


def cargo_env(features: Sequence[str] = ()) -> dict[str, str]:
    flags = {"RUSTFLAGS": f"--cfg {UNSTABLE}"} if UNSTABLE in features else {}
    return {"CARGO_TARGET_DIR": str(_target_folder()), "RUSTC_BOOTSTRAP": "1", **flags}


def _target_folder() -> Path:
    return scratch() / "api" / "target"
