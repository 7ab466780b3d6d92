"""The parts of a Markdown page that a script writes, and the tables in them."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..cli import Failure
from . import report

#: Follows the title of a row that has figures from an earlier run.
KEPT = " †"

#: Cells by the row's title, and then by the column's.
Table = dict[str, dict[str, str]]


def parse(text: str) -> Table:
    rows = [line.strip("|").split("|") for line in text.splitlines() if line.startswith("|")]
    lines = [[cell.strip() for cell in row] for row in rows]
    return {
        title.removesuffix(KEPT): {
            column: cell for column, cell in zip(lines[0][1:], cells, strict=True) if cell
        }
        for title, *cells in lines[2:]
    }


@dataclass
class Page:
    path: Path
    text: str

    def find(self, part: str) -> re.Match[str]:
        start, end = f"<!-- scripts/bench.py: {part} -->", "<!-- end -->"
        if not (found := re.search(f"{re.escape(start)}(.*?){end}", self.text, re.DOTALL)):
            raise Failure(f"{self.path} needs the line `{start}`, and `{end}` after it")
        return found

    def replace(self, part: str, content: str) -> None:
        start, end = self.find(part).span(1)
        self.text = f"{self.text[:start]}\n{content}\n{self.text[end:]}"

    def update_table(self, part: str, head: list[str], titles: list[str], fresh: Table) -> Table:
        """Writes the fresh cells over those of the page, and returns the whole table."""
        old = parse(self.find(part)[1])
        merged = {title: {**old.get(title, {}), **fresh.get(title, {})} for title in titles}
        merged = {title: cells for title, cells in merged.items() if cells}
        columns = [it for it in head[1:] if any(it in cells for cells in merged.values())]
        lines = [
            [
                title + (KEPT if cells.keys() - fresh.get(title, {}).keys() else ""),
                *(cells.get(column, "") for column in columns),
            ]
            for title, cells in merged.items()
        ]
        table = report.table([head[0], *columns], lines) if lines else "Not measured yet."
        self.replace(part, f"\n{table}\n")
        return merged
