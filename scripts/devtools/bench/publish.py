"""Writes the figures into docs/performance.md, and draws the README's chart."""

import html
import math
import os
import platform
import re
from pathlib import Path

from ..cargo import TOKIO_VERSION
from ..cli import ROOT, Failure, run, write_if_changed
from . import report
from .results import Results
from .rows import ROWS

PAGE = ROOT / "docs" / "performance.md"
CHART = ROOT / "docs" / "performance.svg"
START, END = "<!-- scripts/bench.py writes from here -->", "<!-- to here -->"


def write(results: Results) -> None:
    if not any(results.get(row.name) for row in ROWS if row.kind != "count"):
        raise Failure("there are no figures to publish yet")
    page = PAGE.read_text()
    if START not in page or END not in page:
        raise Failure(f"{PAGE} needs the lines `{START}` and `{END}`")
    parts = [conditions(results), f"![tokaido's speed over tokio's]({CHART.name})"]
    parts.append(report.render(results, ROWS, titled=True))
    if absent := [row.title for row in ROWS if not results.get(row.name)]:
        parts.append(f"Not measured: {'; '.join(absent)}.")
    write_if_changed(PAGE, "\n\n".join([page.split(START)[0] + START, *parts, END + page.split(END)[1]]))
    write_if_changed(CHART, chart(results))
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


def chart(results: Results) -> str:
    """One bar for each row: tokio's figure divided by tokaido's, on a logarithmic axis."""
    bars = [
        (row.title.replace("`", ""), report.divide(1, report.ratio(race)))
        for row in ROWS
        if row.kind != "count" and (race := results.get(row.name))
    ]
    low = min(0, math.floor(math.log2(min(gain for _, gain in bars))))
    # Longer bars end at the edge, so that the short ones can still be told apart.
    high = min(5, max(1, math.ceil(math.log2(max(gain for _, gain in bars)))))
    left, span, top, pitch = 290, 430, 56, 20
    width, height = left + span + 60, top + pitch * len(bars) + 12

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
        y, (start, end) = top + index * pitch, sorted([x(1), x(gain)])
        size = f'x="{start}" y="{y}" width="{end - start:.1f}" height="14"'
        shapes.append(f'<rect {size} fill="{"#1f6feb" if gain >= 1 else "#cf222e"}"/>')
        shapes.append(text(left - 10, y + 12, title, "end"))
        shapes.append(text(end + 5, y + 12, f"{gain:.2f}×" if gain < 10 else f"{gain:.0f}×"))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="13" fill="#24292f">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])
