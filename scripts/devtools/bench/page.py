"""The parts of a Markdown page that a script writes, and the tables in them."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..cli import Failure
from . import report

#: Cells by the row's title, and then by the column's.
Table = dict[str, dict[str, str]]


def parse(text: str) -> Table:
    rows = [line.strip("|").split("|") for line in text.splitlines() if line.startswith("|")]
    lines = [[cell.strip() for cell in row] for row in rows]
    return {
        title: {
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

    def write_table(self, part: str, head: list[str], rows: Table, lead: str = "") -> Table:
        """Writes the rows that have cells, and returns them. Without any, the part is empty."""
        rows = {title: cells for title, cells in rows.items() if cells}
        columns = [it for it in head[1:] if any(it in cells for cells in rows.values())]
        lines = [[title, *(cells.get(it, "") for it in columns)] for title, cells in rows.items()]
        parts = [lead, report.table([head[0], *columns], lines)] if lines else []
        self.replace(part, "".join(f"\n{it}\n" for it in parts if it))
        return rows
