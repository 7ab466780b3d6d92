"""Checks that the current tokaido can replace a reference: upstream, or an earlier revision."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from . import probe
from .crate import Crate
from .subject import CURRENT, Subject
from .surface import read_surface, shortfalls

_STD_PREFIX = re.compile(r"\b(?:core|alloc|std)::(?:[a-z_]+::)+")


@dataclass(frozen=True)
class Comparison:
    checked: int
    findings: list[str]


def compare_surfaces(
    reference: Subject, features: list[str], flags: Sequence[str] = (), env: Mapping[str, str] = {}
) -> Comparison:
    theirs = Crate(reference.rustdoc(features, flags, env))
    names = {theirs.name(key) for _, key in theirs.exports}
    wanted = read_surface(theirs)
    found = read_surface(Crate(CURRENT.rustdoc(features, flags, env), preferred=names))
    findings = (f"{name} {fault}" for name, fault in shortfalls(wanted, found))
    return Comparison(len(wanted), [_STD_PREFIX.sub("", each) for each in findings])


def compare_auto_traits(reference: Subject, features: list[str]) -> Comparison:
    """Finds each auto trait that we lack, and each `Send` or `Sync` that only we have: those
    would be unsound if the reference has a reason."""
    probes = probe.write_probes(Crate(reference.rustdoc(features)))
    wanted = probe.ask(reference, features, probes)
    found = probe.ask(CURRENT, features, {name: probes[name] for name in wanted})

    markers: dict[str, list[str]] = defaultdict(list)
    for name, traits in wanted.items():
        if name in found:
            faults = [f"is not {each}" for each in traits - found[name]]
            faults += [f"is also {each}" for each in (found[name] - traits) & {"Send", "Sync"}]
        else:
            faults = ["does not compile"]
        item, _, marker = name.partition(" with ")
        for fault in faults:
            markers[f"{item} {fault}"] += [marker] if marker else []
    findings = [f"{it} with {', '.join(each)}" if each else it for it, each in markers.items()]
    return Comparison(len(wanted), sorted(findings))
