"""Writes the figures into docs/performance.md and the README, and draws the README's chart."""

import html
import math
import os
import platform
import re
from pathlib import Path

from ..cargo import TOKIO_VERSION
from ..cli import ROOT, Failure, run, write_if_changed
from . import figures, footprint, losses, page, report, servers, service
from .results import Race, Results
from .rows import ROWS

README = ROOT / "README.md"
PAGE = ROOT / "docs" / "performance.md"
CHART = ROOT / "docs" / "performance.svg"


def write(results: Results) -> None:
    catalogue = losses.catalogue() if losses.were_measured() else []
    cases = losses.latest(catalogue)
    # The page is written whole, so it keeps no figure of older code.
    for options, is_measured in [
        ("--service", service.measured(results, service.ROWS) == service.ROWS),
        ("--footprint", all(map(results.get, footprint.ROWS))),
        ("--servers", all(map(results.get, servers.NAMES))),
        ("--losses", cases and len(cases) == len(catalogue)),
        ("", all(results.get(row.name) for row in ROWS)),
    ]:
        if not is_measured:
            command = f"scripts/bench.py {options}".strip()
            raise Failure(f"some figures are missing, so nothing is published: run `{command}`")
    parts = {
        "conditions": conditions(results),
        "service": figures.service_table(results),
        "programs": figures.programs_table(results),
        "operations": figures.operations_table(results),
        "prices": figures.prices_table(cases),
        "losses": figures.losses_table(cases),
        "footprint": figures.footprint_table(results),
        "peers": figures.peers_table(results),
    }
    routes = [(f"{it.title}, {it.rate:,}/s", it.race(results, "cpu")) for it in service.ROWS]
    races = {
        "A service at everyday load, CPU": routes,
        "Servers at saturation": [(row.title, results[row.name]) for row in servers.ROWS],
    }
    texts = {
        README: page.filled(README, {"headline": figures.headline(results, cases)}),
        PAGE: page.filled(PAGE, parts),
        CHART: chart(races),
    }
    for path, text in texts.items():
        write_if_changed(path, text)
        print(f"Wrote {path.relative_to(ROOT)}")


def conditions(results: Results) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    compiler = run("rustc", "--version").stdout.split()[1]
    kernel = platform.release().split("-")[0]
    text = (
        f"Measured on {len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"with Linux {kernel} and Rust {compiler}, against tokio {TOKIO_VERSION}."
    )
    if any(race["tokaido"].quick for race in results.races.values()):
        text += " Some figures are from a quick run, and so are rough."
    return text


def chart(groups: dict[str, list[tuple[str, Race]]]) -> str:
    """One bar for each row: tokio's figure divided by tokaido's, on a logarithmic axis."""
    bars: list[tuple[str, float | None]] = []
    for heading, races in groups.items():
        bars.append((heading, None))
        bars += [(title.replace("`", ""), 1 / report.ratio(race)) for title, race in races]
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
        shapes.append(text(end + 5, y + 12, label))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="13" fill="#24292f">'
    )
    return "\n".join([opening, *shapes, "</svg>\n"])
