"""The table of public paths from which tokaido-migrate tells what is supported."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from ..cargo import STAND_IN, read_toml
from ..cli import ROOT
from ..suite import WINDOWS
from .crate import Crate, kind_of
from .subject import CURRENT, UNSTABLE

#: Beside the host. Each system that has items of its own is here, or shares them with one that is.
_TARGETS = [WINDOWS, "aarch64-apple-darwin", "x86_64-unknown-freebsd"]

_KINDS = {
    "module": "mod",
    "function": "fn",
    "constant": "const",
    "static": "const",
    "assoc_const": "const",
    "type_alias": "type",
    "assoc_type": "type",
    "proc_macro": "macro",
    "proc_attribute": "macro",
}


class Setup(Protocol):
    """What cargo needs for another target."""

    @property
    def flags(self) -> Sequence[str]: ...

    @property
    def env(self) -> Mapping[str, str]: ...


def generate_table(cross: Callable[[str], Setup]) -> str:
    """The table of every item that some system, feature or `--cfg tokio_unstable` brings."""
    forwarded = read_toml(STAND_IN / "Cargo.toml")["features"]
    features = [name for name in read_toml(ROOT / "Cargo.toml")["features"] if name in forwarded]
    # These two are for Linux alone, as in tokio.
    elsewhere = [name for name in features if name not in ("io-uring", "taskdump")]
    docs = [CURRENT.rustdoc([*features, "portable", UNSTABLE])]
    for setup in map(cross, _TARGETS):
        docs += [CURRENT.rustdoc([*elsewhere, "portable", UNSTABLE], setup.flags, setup.env)]
    with_std = [Crate(each, shown=["macros"]) for each in docs]
    return _write_table(with_std, Crate(CURRENT.rustdoc(["portable"])))


def _write_table(with_std: list[Crate], portable: Crate) -> str:
    """One line per path: `PATH<TAB>KIND<TAB>std|portable`."""
    needs = {row: "std" for crate in with_std for row in _rows(crate)}
    needs |= {row: "portable" for row in _rows(portable)}
    return "".join(f"{path}\t{kind}\t{need}\n" for (path, kind), need in sorted(needs.items()))


def _rows(crate: Crate) -> set[tuple[str, str]]:
    rows = set()
    for path, key in crate.exports:
        rows.add((path, _KINDS.get(crate.kind(key), crate.kind(key))))
        for member, _ in crate.members(crate.items[key]) if crate.is_local(key) else ():
            kind = "method" if kind_of(member) == "function" else kind_of(member)
            rows.add((f"{path}::{member['name']}", _KINDS.get(kind, kind)))
    return rows
