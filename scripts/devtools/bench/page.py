"""The parts of a Markdown page that a script writes."""

import re
from pathlib import Path

from ..cli import Failure


def filled(path: Path, parts: dict[str, str]) -> str:
    """The page's text, with new content between the marks of each part."""
    text = path.read_text()
    for part, content in parts.items():
        start, end = f"<!-- scripts/bench.py: {part} -->", "<!-- end -->"
        if not (found := re.search(f"{re.escape(start)}(.*?){end}", text, re.DOTALL)):
            raise Failure(f"{path} needs the line `{start}`, and `{end}` after it")
        text = f"{text[: found.start(1)]}\n\n{content}\n\n{text[found.end(1) :]}"
    return text
