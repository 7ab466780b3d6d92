"""A crate's items, by the paths at which a user finds them."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from .subject import Json


def kind_of(item: Json) -> str:
    return next(iter(item["inner"]))


def inner(item: Json) -> Json:
    return item["inner"][kind_of(item)]


def has_attribute(item: Json, text: str) -> bool:
    return any(text in str(attribute) for attribute in item["attrs"])


class Crate:
    def __init__(
        self, rustdoc: Json, preferred: Collection[str] = (), shown: Collection[str] = ()
    ) -> None:
        """An item with several paths goes by the shortest of those among `preferred`.

        Hidden items at the root are left out, save those named in `shown`.
        """
        self._shown = shown
        self.items: dict[int, Json] = {int(key): item for key, item in rustdoc["index"].items()}
        self._summaries: dict[int, Json] = {int(key): it for key, it in rustdoc["paths"].items()}
        #: Each public path, without the crate's name. A macro may share one with another item.
        self.exports: list[tuple[str, int]] = sorted(set(self._walk(rustdoc["root"], "")))

        paths = defaultdict(list)
        for path, key in self.exports:
            paths[key].append(path)
        self._names = {
            key: min(found, key=lambda path: (path not in preferred, path.count("::"), path))
            for key, found in paths.items()
        }

    def is_local(self, key: int) -> bool:
        return key in self.items and self.items[key]["crate_id"] == 0

    def name(self, key: int) -> str | None:
        """The one name of an item, or None if users cannot name it."""
        if self.is_local(key):
            return self._names.get(key)
        summary = self._summaries.get(key)
        return "::".join(summary["path"]) if summary and summary["crate_id"] != 0 else None

    def kind(self, key: int) -> str:
        return kind_of(self.items[key]) if key in self.items else self._summaries[key]["kind"]

    def impls(self, item: Json) -> Iterator[Json]:
        """The impl blocks that were written for a type."""
        for key in inner(item).get("impls", []):
            block = inner(self.items[key])
            if not block["is_synthetic"] and block["blanket_impl"] is None:
                yield block

    def members(self, item: Json) -> Iterator[tuple[Json, Json | None]]:
        """What can follow `Item::`, each with its impl block if it has one."""
        if kind_of(item) in ("trait", "enum"):
            keys = inner(item)["items" if kind_of(item) == "trait" else "variants"]
            yield from ((self.items[key], None) for key in keys)
        if kind_of(item) in ("struct", "enum"):
            for block in self.impls(item):
                if block["trait"] is None:
                    yield from ((self.items[key], block) for key in block["items"])

    def _walk(self, module: int, prefix: str) -> Iterator[tuple[str, int]]:
        for key in inner(self.items[module])["items"]:
            item = self.items[key]
            name, hidden = item["name"], has_attribute(item, "doc(hidden)")
            if kind_of(item) == "use":
                name, key = inner(item)["name"], inner(item)["id"]
                if inner(item)["is_glob"]:
                    yield from self._walk(key, prefix)
                    continue
            kind = self.kind(key)
            # What only macros' expansions use is no part of the API. Other hidden items are:
            # tokio keeps old paths alive that way.
            if name.startswith("__") or (hidden and not prefix and name not in self._shown):
                continue
            yield prefix + name, key
            if kind == "module" and self.is_local(key):
                yield from self._walk(key, f"{prefix}{name}::")
