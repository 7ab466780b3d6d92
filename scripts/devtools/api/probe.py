"""Asks the compiler which auto traits hold for each type, and for what each function returns.

Rustdoc says nothing of an `async fn`'s future, and only guesses at the conditions for a generic
type. So this writes one expression for each, with type arguments that lack one auto trait or
another, and builds the same program on both crates.
"""

import hashlib
import json
import re
from collections.abc import Iterator

from ..cli import DATA, Failure, run, scratch
from .crate import Crate, inner, kind_of
from .render import Renderer, type_parameters
from .subject import CURRENT, Json, Subject, cargo_env

#: The type arguments that `data/probe.rs` defines.
_MARKERS = ("Plain", "NotSync", "NotSend", "Neither", "Pinned")
#: Type arguments for the bounds that the markers do not meet.
_BY_BOUND = {
    r"\bToSocketAddrs$": "&'static str",
    r"::Buf$": "&'static [u8]",
    r"::BufMut$": "Vec<u8>",
    r"::Fn(?:Mut|Once)?(\(.*)": r"fn\1",
    r"::Future<Output = (.*)>$": r"std::future::Ready<\1>",
}


def write_probes(crate: Crate) -> dict[str, str]:
    """Expressions by name. Some break a bound, and `ask` leaves those out."""
    probes = {}
    for path, key in crate.exports:
        if crate.is_local(key) and path == crate.name(key):
            for marker in _MARKERS:
                for name, expression in _expressions(crate, path, crate.items[key], marker):
                    probes[f"{name} with {marker}" if marker in expression else name] = expression
    return probes


def ask(subject: Subject, features: list[str], probes: dict[str, str]) -> dict[str, set[str]]:
    """The auto traits of each probe that compiles."""
    prelude = (DATA / "probe.rs").read_text() + "static PROBES: &[fn() -> Traits] = &[\n"
    digest = hashlib.sha256(repr((prelude, features, probes)).encode()).hexdigest()[:12]
    saved = scratch() / "api" / f"{subject.name}-probes-{digest}.json"
    if subject == CURRENT or not saved.exists():
        saved.write_text(json.dumps(_compile(subject, features, prelude, probes)))
    return {name: set(traits.split()) for name, traits in json.loads(saved.read_text()).items()}


def _compile(
    subject: Subject, features: list[str], prelude: str, probes: dict[str, str]
) -> dict[str, str]:
    first_line = prelude.count("\n") + 1
    names = list(probes)
    while True:
        source = prelude + "".join(f"probe!({probes[name]}),\n" for name in names) + "];\n"
        folder = subject.host(features, source)
        env = cargo_env(features)
        done = run("cargo", "run", "--message-format=json", cwd=folder, env=env, check=False)
        lines = done.stdout.splitlines()
        if done.returncode == 0:
            answers = [line for line in lines if not line.startswith("{")]
            return dict(zip(names, answers, strict=True))

        messages = [json.loads(line).get("message") for line in lines]
        errors = [each for each in messages if each and each["level"] == "error"]
        at_fault = {line - first_line for error in errors for line in _lines(error["spans"])}
        kept = [name for index, name in enumerate(names) if index not in at_fault]
        if kept == names:
            details = "".join(error["rendered"] for error in errors) or done.stderr
            raise Failure(f"the probes do not build on {subject.name}:\n{details}")
        names = kept


def _lines(spans: list[Json]) -> Iterator[int]:
    for span in spans:
        if span["file_name"] == "src/main.rs":
            yield span["line_start"]
        if span["expansion"]:
            yield from _lines([span["expansion"]["span"]])


def _expressions(crate: Crate, path: str, item: Json, marker: str) -> Iterator[tuple[str, str]]:
    kind = kind_of(item)
    if kind == "function" and _hides_result(crate, item):
        yield f"{path}()", _call(crate, f"tokio::{path}", item, marker)
    if kind not in ("struct", "enum", "trait"):
        return

    arguments = ", ".join([marker] * len(type_parameters(inner(item)["generics"])))
    owner = f"tokio::{path}<{arguments}>"
    if kind == "trait":
        owner = f"{marker} as {owner}"
    else:
        yield path, f"any::<{owner}>()"
    for member, _ in crate.members(item):
        if kind_of(member) == "function" and _hides_result(crate, member):
            name = member["name"]
            yield f"{path}::{name}()", _call(crate, f"<{owner}>::{name}", member, marker)


def _hides_result(crate: Crate, function: Json) -> bool:
    """Whether the result's type has no name, under which it would be probed anyway."""
    output = inner(function)["sig"]["output"] or {}
    key = output.get("resolved_path", {}).get("id")
    unnameable = key is not None and crate.name(key) is None
    return inner(function)["header"]["is_async"] or "impl_trait" in output or unnameable


def _call(crate: Crate, callee: str, function: Json, marker: str) -> str:
    generics, inputs = inner(function)["generics"], inner(function)["sig"]["inputs"]
    renderer = Renderer(crate).within_item(generics, "U")
    required = renderer.requirements(generics)

    def meeting(bounds: set[str]) -> str:
        """A type that is likely to meet the bounds."""
        for bound in sorted(bounds):
            for pattern, argument in _BY_BOUND.items():
                if match := re.search(pattern, bound):
                    return re.sub(r"\b[A-Z]\d?\b", lambda it: choose(it[0]), match.expand(argument))
        return marker

    def choose(parameter: str) -> str:
        prefix = f"{parameter}: "
        return meeting({each.removeprefix(prefix) for each in required if each.startswith(prefix)})

    def value(node: Json) -> str:
        bounds = node.get("impl_trait")
        return f"any::<{meeting(renderer.bounds(bounds))}>()" if bounds else "any()"

    arguments = ", ".join(map(choose, renderer.scope.values()))
    values = ", ".join(value(node) for _, node in inputs)
    return f"unsafe {{ {callee}::<{arguments}>({values}) }}"
