"""What a crate promises, as facts that can be checked one by one against another crate's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .crate import Crate, has_attribute, inner, kind_of
from .render import FUTURE, UNNAMEABLE, Renderer, type_parameters
from .subject import Json

#: Traits whose impls `probe` checks, or that users cannot rely on.
_UNCOMPARED_TRAITS = re.compile(
    r"::(Send|Sync|Unpin|UnwindSafe|RefUnwindSafe|Drop|StructuralPartialEq|TrivialClone)$"
)


@dataclass(frozen=True)
class Fact:
    """A replacement must have the same `shape`, require no more, and offer no less."""

    shape: str
    requires: frozenset[str] = frozenset()
    offers: frozenset[str] = frozenset()


Surface = dict[str, Fact]


def shortfalls(reference: Surface, ours: Surface) -> Iterator[tuple[str, str]]:
    """Each way in which `ours` cannot replace `reference`, with the name of the fact."""
    for name, wanted in sorted(reference.items()):
        found = ours.get(name)
        if found is None:
            owner = name.rpartition("::")[0]
            if owner in ours or owner not in reference:
                yield name, "is missing"
            continue
        if found.shape != wanted.shape:
            yield name, f"is `{found.shape}`, not `{wanted.shape}`"
            continue
        for requirement in sorted(found.requires - wanted.requires):
            yield name, f"also requires `{requirement}`"
        for offer in sorted(wanted.offers - found.offers):
            yield name, f"lacks `{offer}`"


def read_surface(crate: Crate) -> Surface:
    surface: Surface = {}
    for path, key in crate.exports:
        kind = crate.kind(key)
        if kind in ("macro", "proc_macro", "proc_attribute"):
            surface[f"{path}!"] = Fact("macro")
        elif not crate.is_local(key) or path != crate.name(key):
            surface[path] = Fact(f"re-export of {crate.name(key)}")
        else:
            item = crate.items[key]
            surface[path] = _item(Renderer(crate), item)
            for member, block in crate.members(item):
                surface[f"{path}::{member['name']}"] = _member(Renderer(crate), item, member, block)

    for item in crate.items.values():
        if kind_of(item) == "impl" and item["crate_id"] == 0:
            surface |= _trait_impl(Renderer(crate), inner(item))
    return surface


def _flags(**flags: object) -> frozenset[str]:
    return frozenset(name for name, holds in flags.items() if holds)


def _item(renderer: Renderer, item: Json) -> Fact:
    kind, body = kind_of(item), inner(item)
    if kind == "function":
        return _function(renderer, item)
    if kind in ("constant", "static", "type_alias"):
        return Fact(f"{kind} {renderer.type(body['type'])}")
    if kind == "module":
        return Fact(kind)

    generics = body["generics"]
    renderer = renderer.within_item(generics, "T")
    parameters = type_parameters(generics)
    lifetimes = ["'_"] * (len(generics["params"]) - len(parameters))
    shape = f"{kind}<{', '.join(lifetimes + list(renderer.scope.values()))}>"
    requires = renderer.requirements(generics)
    exhaustive = not has_attribute(item, "non_exhaustive")
    offers = _flags(must_use=has_attribute(item, "must_use"), dyn=body.get("is_dyn_compatible"))
    offers |= {
        f"{renderer.scope[each['name']]} = {renderer.type(default)}"
        for each in parameters
        if (default := each["kind"].get("type", {}).get("default"))
    }

    members = [member for member, block in renderer.crate.members(item) if block is None]
    if kind == "trait":
        shape += ": " + " + ".join(sorted(renderer.bounds(body["bounds"])))
        requires |= {each["name"] for each in members if inner(each).get("has_body") is False}
    elif kind == "enum" and exhaustive:
        offers |= {"exhaustive: " + ", ".join(sorted(each["name"] for each in members))}
    elif kind == "struct":
        offers |= _fields(renderer, body["kind"], exhaustive)
    return Fact(shape, requires, offers)


def _fields(renderer: Renderer, layout: Json | str, exhaustive: bool) -> frozenset[str]:
    """The public fields of a struct or a variant, and whether they are all that there is."""
    keys: list[int | None] = []
    if isinstance(layout, dict):
        [fields] = layout.values()
        is_tuple = isinstance(fields, list)
        keys = fields if is_tuple else fields["fields"] + [None] * fields["has_stripped_fields"]
    visible = (renderer.crate.items[key] for key in keys if key is not None)
    public = [each for each in visible if not has_attribute(each, "doc(hidden)")]
    found = {f"field {each['name']}: {renderer.type(inner(each))}" for each in public}
    if exhaustive and len(public) == len(keys):
        found.add(f"a literal of {len(keys)} fields")
    return frozenset(found)


def _member(renderer: Renderer, owner: Json, member: Json, block: Json | None) -> Fact:
    generics = block["generics"] if block else inner(owner)["generics"]
    renderer = renderer.within_impl(block) if block else renderer.within_item(generics, "T")
    match kind_of(member):
        case "function":
            return _function(renderer, member, generics)
        case "variant":
            exhaustive = not has_attribute(member, "non_exhaustive")
            return Fact("variant", offers=_fields(renderer, inner(member)["kind"], exhaustive))
        case kind:
            return Fact(f"{kind} {renderer.type(inner(member)['type'])}")


def _function(renderer: Renderer, item: Json, *outer_generics: Json) -> Fact:
    body = inner(item)
    header, generics = body["header"], body["generics"]
    renderer = renderer.within_item(generics, "U")
    parameters = ", ".join(renderer.scope[each["name"]] for each in type_parameters(generics))
    offers = _flags(
        const=header["is_const"],
        safe=not header["is_unsafe"],
        track_caller=has_attribute(item, "TrackCaller"),
        self=[name for name, _ in body["sig"]["inputs"][:1]] == ["self"],
    )
    return Fact(
        f"fn<{parameters}>{renderer.call(body['sig'], is_async=header['is_async'])}",
        renderer.requirements(*outer_generics, generics),
        offers | _offers_of_unnameable(renderer.crate, body["sig"]["output"]),
    )


def _offers_of_unnameable(crate: Crate, output: Json | None) -> set[str]:
    """What a user can do with a returned value whose type has no public path."""
    key = (output or {}).get("resolved_path", {}).get("id")
    if not crate.is_local(key) or crate.name(key) or crate.kind(key) != "struct":
        return set()
    item = crate.items[key]
    traits = (crate.name(block["trait"]["id"]) for block in crate.impls(item) if block["trait"])
    found = [name for name in traits if name and not _UNCOMPARED_TRAITS.search(name)]
    found += [f"fn {member['name']}" for member, _ in crate.members(item)]
    return {f"result: {each}" for each in found if not each.endswith("::Future")}


def _trait_impl(renderer: Renderer, block: Json) -> Surface:
    if not block["trait"] or block["is_synthetic"] or block["blanket_impl"] or block["is_negative"]:
        return {}
    renderer = renderer.within_impl(block)
    trait, target = renderer.path(block["trait"]), renderer.scope["Self"]
    name = f"impl {trait} for {target}"
    unnameable = re.search(rf"\b{UNNAMEABLE}\b|impl {FUTURE}<", name)
    if unnameable or _UNCOMPARED_TRAITS.search(trait):
        return {}
    members = [renderer.crate.items[key] for key in block["items"]]
    types = sorted(
        f"{each['name']} = {renderer.type(inner(each)['type'])}"
        for each in members
        if kind_of(each) == "assoc_type"
    )
    return {name: Fact(", ".join(types), renderer.requirements(block["generics"]))}
