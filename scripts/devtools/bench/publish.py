"""Writes the figures into docs/performance.md, and draws the README's chart."""

import html
import math
import os
import platform
import re
from pathlib import Path

from ..cargo import TOKIO_VERSION
from ..cli import ROOT, Failure, run, write_if_changed
from . import figures, losses, servers
from .page import Page, Table
from .results import Results
from .rows import ROWS

PAGE = ROOT / "docs" / "performance.md"
CHART = ROOT / "docs" / "performance.svg"


def write(results: Results) -> None:
    catalogue = losses.catalogue() if losses.were_measured() else []
    cases = losses.latest(catalogue)
    # The page is written whole, so it keeps no figure of older code.
    for options, is_measured in [
        ("--servers", all(map(results.get, servers.NAMES))),
        ("--losses", cases and len(cases) == len(catalogue)),
        ("", all(results.get(row.name) for row in ROWS if not row.step)),
    ]:
        if not is_measured:
            command = f"scripts/bench.py {options}".strip()
            raise Failure(f"some figures are missing, so nothing is published: run `{command}`")
    page = Page(PAGE, PAGE.read_text())
    page.replace("conditions", conditions(results))
    tables = {
        "Whole programs": figures.write_programs(page, results),
        "Single operations": figures.write_operations(page, results),
    }
    figures.write_losses(page, cases)
    write_if_changed(PAGE, page.text)
    write_if_changed(CHART, chart(tables))
    print(f"\nWrote {PAGE.relative_to(ROOT)} and {CHART.relative_to(ROOT)}")


def conditions(results: Results) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    compiler = run("rustc", "--version").stdout.split()[1]
    kernel = platform.release().split("-")[0]
    text = (
        f"Measured on {len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"with Linux {kernel} and Rust {compiler}, against tokio {TOKIO_VERSION}."
    )
    quick = [race["tokaido"].quick for race in results.races.values()]
    if any(quick):
        text += f" {sum(quick)} of the {len(quick)} races ran in quick mode."
    return text


def chart(tables: dict[str, Table]) -> str:
    """One bar for each row: tokio's figure divided by tokaido's, on a logarithmic axis."""
    bars: list[tuple[str, float | None]] = []
    for heading, table in tables.items():
        ratios = {title: cells["Ratio"] for title, cells in table.items() if "Ratio" in cells}
        bars += [(heading, None)] * bool(ratios)
        bars += [(title.replace("`", ""), 1 / float(it.lstrip("<"))) for title, it in ratios.items()]
    gains = [gain for _, gain in bars if gain]
    low = min(0, math.floor(math.log2(min(gains))))
    # Longer bars end at the edge, so that the short ones can still be told apart.
    high = min(5, max(1, math.ceil(math.log2(max(gains)))))
    left, span, top, pitch = 290, 430, 56, 20
    width, height = left + span + 70, top + pitch * len(bars) + 12

    def x(gain: float) -> float:
        return round(left + span * (min(math.log2(gain), high) - low) / (high - low), 1)

    def text(at: float, y: float, content: str, anchor: str = "start") -> str:
        return f'<text x="{at:g}" y="{y:g}" text-anchor="{anchor}">{html.escape(content)}</text>'

    shapes = [
        f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',
        text(width / 2, 22, f"tokio {TOKIO_VERSION}'s cost ÷ tokaido's (more is better)", "middle"),
    ]
    for gain in (2.0**power for power in range(low, high + 1)):
        colour = "#57606a" if gain == 1 else "#d8dee4"
        shapes.append(f'<path d="M{x(gain)} {top - 6}V{height - 10}" stroke="{colour}"/>')
        shapes.append(text(x(gain), top - 12, f"{gain:g}×", "middle"))
    for index, (title, gain) in enumerate(bars):
        y = top + index * pitch
        if gain is None:
            shapes.append(f'<g font-weight="bold">{text(left - 10, y + 12, title, "end")}</g>')
            continue
        start, end = sorted([x(1), x(gain)])
        size = f'x="{start}" y="{y}" width="{end - start:.1f}" height="14"'
        shapes.append(f'<rect {size} fill="{"#1f6feb" if gain >= 1 else "#cf222e"}"/>')
        shapes.append(text(left - 10, y + 12, title, "end"))
        label = f"{gain:.2f}×" if gain < 2 else f"{gain:.1f}×" if gain < 10 else f"{gain:.0f}×"
        shapes.append(text(end + 5, y + 12, label if gain < 1000 else ">1000×"))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="13" fill="#24292f">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])
