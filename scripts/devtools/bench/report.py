"""Judges the results, and lays them out as Markdown tables that also read well in a terminal."""

import math
import statistics
from collections.abc import Iterator

from .results import Race, Results, Series
from .rows import FLATNESS_GOAL, PARALLEL_GOAL, SHAPES, Row

RIVALS = ["smol", "nagoya"]


def divide(ours: float, theirs: float) -> float:
    return ours / theirs if theirs else math.inf if ours else 1.0


def paired(ours: list[float], theirs: list[float]) -> float:
    """The median of each round's ratio, in which the machine's drift cancels out."""
    return statistics.median(map(divide, ours, theirs))


def ratio(race: Race, other: str = "tokio") -> float:
    return paired(race["tokaido"].figures, race[other].figures)


def ratio_to_tokio(race: Race, runtime: str) -> float:
    return paired(race[runtime].figures, race["tokio"].figures)


def verdict(value: float, goal: float) -> str:
    return "met" if value <= goal else "missed"


def cpu_ratio(race: Race) -> float:
    return paired(race["tokaido"].cpu_times, race["tokio"].cpu_times)


def change(results: Results, row: Row, shape: str, runtime: str = "tokaido") -> float | None:
    """A runtime's figure in `shape`, as a multiple of its figure in the standard one."""
    usual, other = results.get(row.name), results.get(row.name, shape)
    return divide(other[runtime].median, usual[runtime].median) if usual and other else None


def shortfalls(row: Row, race: Race) -> Iterator[str]:
    """In what ways a row falls short in the standard shape."""
    ours = race["tokaido"]
    if row.kind == "count":
        if max(ours.figures) > row.goal:
            yield "missed"
        return
    if ratio(race) > row.goal:
        yield "slower" if ratio(race) > 1 else "missed"
    if row.kind == "throughput" and cpu_ratio(race) > 1:
        yield "more CPU"
    for rival in RIVALS:
        if rival in race and ratio(race, rival) > max(1, row.goal):
            yield f"behind {rival}"


def misses(results: Results, rows: list[Row]) -> list[str]:
    found = []
    for row in rows:
        if race := results.get(row.name):
            found += [f"{row.name}: {what}" for what in shortfalls(row, race)]
        for shape in list(SHAPES)[1:]:
            if not (race := results.get(row.name, shape)):
                continue
            if row.kind == "count" and max(race["tokaido"].figures) > row.goal:
                found.append(f"{row.name}: missed with {SHAPES[shape].title}")
            elif row.kind != "count" and ratio(race) > max(1, row.goal):
                found.append(f"{row.name}: slower with {SHAPES[shape].title}")
        if (change(results, row, "tenfold") or 0) > FLATNESS_GOAL:
            found.append(f"{row.name}: not flat at ten times the load")
        if row.name == "cpu_bound" and 1 / (change(results, row, "one") or math.inf) > PARALLEL_GOAL:
            found.append(f"{row.name}: the second worker does not halve the time")
    return found


def amount(value: float, kind: str) -> str:
    if kind in ("bytes", "count"):
        return f"{value:,.0f}" + (" B" if kind == "bytes" else "")
    for unit, size in [("s", 1e9), ("ms", 1e6), ("µs", 1e3), ("ns", 1)]:
        if value >= size * 0.9995:
            break
    return f"{value / size:#.3g}".rstrip(".") + f" {unit}"


def share(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}" if value < 0.1 else f"{value:.2f}"


def with_spread(series: Series, kind: str) -> str:
    spread = f" ±{series.spread:.0%}" if series.spread else ""
    return amount(series.median, kind) + spread


def cells(race: Race, kind: str) -> list[str]:
    """tokaido's figure, tokio's, and their ratio. A count has no ratio."""
    figures = [with_spread(race[runtime], kind) for runtime in ("tokaido", "tokio")]
    return [*figures, "" if kind == "count" else share(ratio(race))]


def table(head: list[str], lines: list[list[str]]) -> str:
    widths = [max(len(line[column]) for line in [head, *lines]) for column in range(len(head))]
    rule = ["-" * width for width in widths]
    padded = (map(str.ljust, line, widths) for line in [head, rule, *lines])
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)


def standard_table(results: Results, rows: list[Row]) -> str | None:
    lines = []
    for row in rows:
        if not (race := results.get(row.name)):
            continue
        line = [row.name, *cells(race, row.kind), f"{row.goal:g}"]
        if row.kind == "throughput":
            line += [amount(race["tokaido"].cpu, row.kind), share(cpu_ratio(race))]
        else:
            line += ["", ""]
        lines.append([*line, ", ".join(shortfalls(row, race)) or "met"])
    head = ["Workload", "tokaido", "tokio", "Ratio", "Goal", "CPU", "CPU ratio", "Verdict"]
    return table(head, lines) if lines else None


def peers_table(results: Results, rows: list[Row]) -> str | None:
    runtimes = ["tokaido", "tokio", *RIVALS, "floor"]
    lines = [
        [row.name]
        + [amount(race[name].median, row.kind) if name in race else "" for name in runtimes]
        for row in rows
        if len(race := results.get(row.name) or {}) > 2
    ]
    return table(["Workload", *runtimes], lines) if lines else None


def shapes_table(results: Results, rows: list[Row]) -> str | None:
    def cell(row: Row, shape: str) -> str:
        if not (race := results.get(row.name, shape)):
            return ""
        ours = amount(race["tokaido"].median, row.kind)
        return ours if row.kind == "count" else f"{ours} ({share(ratio(race))})"

    shapes = [shape for shape in SHAPES if any(cell(row, shape) for row in rows)]
    lines = [
        [row.name, *(cell(row, shape) for shape in shapes)]
        for row in rows
        if any(cell(row, shape) for shape in shapes if shape != "standard")
    ]
    return table(["Workload", *(SHAPES[shape].title for shape in shapes)], lines) if lines else None


def parallel_line(results: Results, rows: list[Row]) -> str | None:
    row = next((row for row in rows if row.name == "cpu_bound"), None)
    if not row or not (ours := change(results, row, "one")):
        return None
    theirs = change(results, row, "one", "tokio")
    return (
        f"On two workers, the CPU-bound tasks take {1 / ours:.2f} of their time on one "
        f"(tokio: {1 / theirs:.2f})."
    )


def render(results: Results, rows: list[Row]) -> str:
    """The tables that there are results for."""
    missed = "".join(f"\n- {miss}" for miss in misses(results, rows))
    sections = [
        ("With two workers:", standard_table(results, rows)),
        ("Beside the peers and the floors:", peers_table(results, rows)),
        ("In other shapes, with the ratio to tokio in each:", shapes_table(results, rows)),
        (None, parallel_line(results, rows)),
        (None, missed and f"Short of the goals:\n{missed}"),
    ]
    return "\n\n".join(part for lead, body in sections if body for part in (lead, body) if part)
