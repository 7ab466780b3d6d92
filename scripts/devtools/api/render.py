"""Writes types and bounds so that two spellings of the same thing come out alike.

Type parameters are numbered, aliases and `Self` are expanded, and lifetimes other than `'static`
are left out. A type that users cannot name is `_`, or `impl Future<…>` if it is a future.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..cli import Failure
from .crate import Crate, inner, kind_of
from .subject import Json

FUTURE = "core::future::future::Future"
UNNAMEABLE = "_"
_SIZED = "core::marker::Sized"
_STD_ALIASES = {
    "std::io::error::Result": "core::result::Result<{}, std::io::error::Error>",
    "core::fmt::Result": "core::result::Result<(), core::fmt::Error>",
    "std::os::fd::raw::RawFd": "i32",
    "core::ffi::primitives::c_int": "i32",
    "std::os::raw::c_int": "i32",
}


def type_parameters(generics: Json) -> list[Json]:
    """The type and const parameters that a caller can spell out."""
    return [
        parameter
        for parameter in generics["params"]
        if "lifetime" not in parameter["kind"]
        and not parameter["kind"].get("type", {}).get("is_synthetic")
    ]


def type_arguments(path: Json) -> list[Json]:
    arguments = (path["args"] or {}).get("angle_bracketed", {}).get("args", [])
    return [argument["type"] for argument in arguments if "type" in argument]


@dataclass(frozen=True)
class Renderer:
    crate: Crate
    #: What each type parameter in scope, and `Self`, stands for.
    scope: dict[str, str] = field(default_factory=dict)

    def within(self, names: Iterable[str], letter: str) -> "Renderer":
        numbered = {name: f"{letter}{index}" for index, name in enumerate(dict.fromkeys(names))}
        return Renderer(self.crate, self.scope | numbered)

    def within_item(self, generics: Json, letter: str) -> "Renderer":
        return self.within((each["name"] for each in type_parameters(generics)), letter)

    def within_impl(self, block: Json) -> "Renderer":
        """Numbers parameters as the implementing type has them, whatever order declares them."""
        arguments = type_arguments(block["for"].get("resolved_path", {"args": None}))
        names = [each["generic"] for each in arguments if "generic" in each]
        names += [each["name"] for each in type_parameters(block["generics"])]
        renderer = self.within(names, "T")
        return Renderer(self.crate, renderer.scope | {"Self": renderer.type(block["for"])})

    def type(self, node: Json | None) -> str:
        if node is None:
            return "()"
        [(kind, value)] = node.items()
        match kind:
            case "generic":
                return self.scope.get(value, value)
            case "primitive":
                return value
            case "resolved_path":
                return self.path(value)
            case "tuple":
                return f"({self._list(value)})"
            case "slice":
                return f"[{self.type(value)}]"
            case "array":
                return f"[{self.type(value['type'])}; {self.scope.get(value['len'], value['len'])}]"
            case "borrowed_ref":
                lifetime = "'static " if value["lifetime"] == "'static" else ""
                return f"&{lifetime}{'mut ' * value['is_mutable']}{self.type(value['type'])}"
            case "raw_pointer":
                return f"*{'mut' if value['is_mutable'] else 'const'} {self.type(value['type'])}"
            case "function_pointer":
                return f"fn{self.call(value['sig'])}"
            case "impl_trait":
                return "impl " + " + ".join(sorted(self.bounds(value)))
            case "dyn_trait":
                return "dyn " + " + ".join(sorted(self.path(it["trait"]) for it in value["traits"]))
            case "qualified_path":
                return f"{self.type(value['self_type'])}::{value['name']}"
        raise Failure(f"rustdoc's JSON has a kind of type that is new to this script: {kind}")

    def call(self, signature: Json, *, is_async: bool = False) -> str:
        output = self.type(signature["output"])
        if is_async:
            output = f"impl {FUTURE}<Output = {output}>"
        return f"({self._list(node for _, node in signature['inputs'])}) -> {output}"

    def path(self, path: Json) -> str:
        name, item = self.crate.name(path["id"]), self.crate.items.get(path["id"])
        arguments = [self.type(each) for each in type_arguments(path)]
        if name in _STD_ALIASES:
            return _STD_ALIASES[name].format(*arguments)
        if item and kind_of(item) == "type_alias":
            names = [each["name"] for each in type_parameters(inner(item)["generics"])]
            return Renderer(self.crate, dict(zip(names, arguments))).type(inner(item)["type"])
        if name is None:
            return self._unnameable(item, arguments)

        written = path["args"] or {}
        if call := written.get("parenthesized"):
            return f"{name}({self._list(call['inputs'])}) -> {self.type(call['output'])}"
        if item and self.crate.is_local(path["id"]):
            arguments += self._defaults(inner(item)["generics"], arguments)
        for constraint in written.get("angle_bracketed", {}).get("constraints", []):
            binding = constraint["binding"]
            if "equality" in binding:
                arguments.append(f"{constraint['name']} = {self.type(binding['equality']['type'])}")
            else:
                bounds = " + ".join(sorted(self.bounds(binding["constraint"])))
                arguments.append(f"{constraint['name']}: {bounds}")
        return f"{name}<{', '.join(arguments)}>" if arguments else name

    def bounds(self, bounds: list[Json]) -> set[str]:
        found = set()
        for bound in bounds:
            if bound.get("outlives") == "'static":
                found.add("'static")
            elif trait := bound.get("trait_bound"):
                found.add("?" * (trait["modifier"] == "maybe") + self.path(trait["trait"]))
        return found - {UNNAMEABLE}

    def requirements(self, *all_generics: Json) -> frozenset[str]:
        """What the generics ask of a user, one bound each, the implicit `Sized` included."""
        found, implicit = set(), set()
        for generics in all_generics:
            for parameter in type_parameters(generics):
                if declared := parameter["kind"].get("type"):
                    subject = self.scope[parameter["name"]]
                    found |= {f"{subject}: {bound}" for bound in self.bounds(declared["bounds"])}
                    implicit.add(f"{subject}: {_SIZED}")
            for predicate in generics["where_predicates"]:
                if clause := predicate.get("bound_predicate"):
                    subject = self.type(clause["type"])
                    found |= {f"{subject}: {bound}" for bound in self.bounds(clause["bounds"])}
        relaxed = {each for each in found if each.endswith(f"?{_SIZED}")}
        return frozenset((found - relaxed) | (implicit - {it.replace("?", "") for it in relaxed}))

    def _list(self, nodes: Iterable[Json]) -> str:
        return ", ".join(map(self.type, nodes))

    def _defaults(self, generics: Json, given: list[str]) -> list[str]:
        parameters = type_parameters(generics)
        renderer = Renderer(self.crate, dict(zip((each["name"] for each in parameters), given)))
        defaults = (
            each["kind"].get("type", {}).get("default") for each in parameters[len(given) :]
        )
        return [renderer.type(default) for default in defaults if default]

    def _unnameable(self, item: Json | None, arguments: list[str]) -> str:
        for block in self.crate.impls(item) if item else ():
            if block["trait"] and self.crate.name(block["trait"]["id"]) == FUTURE:
                declared = type_arguments(block["for"]["resolved_path"])
                scope = {each.get("generic"): given for each, given in zip(declared, arguments)}
                members = (self.crate.items[key] for key in block["items"])
                output = next(inner(each)["type"] for each in members if each["name"] == "Output")
                return f"impl {FUTURE}<Output = {Renderer(self.crate, scope).type(output)}>"
        return UNNAMEABLE
