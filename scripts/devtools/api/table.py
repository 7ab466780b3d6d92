"""The table of public paths from which tokaido-migrate tells what is supported."""

from .crate import Crate, kind_of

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


def write_table(with_std: list[Crate], portable: Crate) -> str:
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
