"""The figures of docs/performance.md. A row that has no samples is left out."""

import statistics
from collections.abc import Sequence

from . import losses, report, servers
from .page import Page, Table, parse
from .results import Results
from .rows import ROWS, SHAPES, Row

OTHER_SHAPES = {name: shape.title for name, shape in SHAPES.items() if name != "standard"}
GROWTH = "Growth"


def ratios_by_shape(results: Results, rows: Sequence[Row | servers.ServerRow]) -> Table:
    return {
        row.title: {
            title: report.share(report.ratio(race))
            for shape, title in OTHER_SHAPES.items()
            if (race := results.get(row.name, shape))
        }
        for row in rows
    }


def write_programs(page: Page, results: Results) -> Table:
    """Returns the main table."""
    shapes = ratios_by_shape(results, servers.ROWS)
    lead = "These are the ratios on other kinds of runtime:"
    page.write_table("programs in other shapes", ["Program", *OTHER_SHAPES.values()], shapes, lead)
    fresh = {
        row.title: servers.cells(row, "standard", race)
        for row in servers.ROWS
        if (race := results.get(row.name))
    }
    return page.write_table("programs", ["Program", *servers.COLUMNS], fresh)


def write_operations(page: Page, results: Results) -> Table:
    """Returns the main table."""
    head = ["Workload", "tokaido", "tokio", *report.RIVALS, "floor"]
    lead = "These are the same operations on two other runtimes, and with none (the floor):"
    page.write_table("peers", head, parse(report.peers_table(results, ROWS, True) or ""), lead)

    shapes = ratios_by_shape(results, ROWS)
    for row in ROWS:
        if growth := report.change(results, row, "tenfold"):
            shapes[row.title][GROWTH] = f"{growth:.2f}"
    head = ["Workload", *OTHER_SHAPES.values(), GROWTH]
    lead = "These are the ratios on other kinds of runtime."
    if any(GROWTH in cells for cells in shapes.values()):
        lead += f" {GROWTH} is tokaido's cost at ten times the load, divided by its usual cost."
    page.write_table("operations in other shapes", head, shapes, lead)
    page.replace("second worker", report.parallel_line(results, ROWS) or "")

    fresh = parse(report.standard_table(results, ROWS, True) or "")
    head = ["Workload", "tokaido", "tokio", "Ratio", "Goal", "CPU", "CPU ratio", "Verdict"]
    return page.write_table("operations", head, fresh)


def case_table(cases: list[losses.Case]) -> str:
    lines = [
        [
            f"`{case.name}`",
            losses.KINDS[case.kind].title,
            *map(case.amount, losses.RUNTIMES),
            losses.share(case.ratio),
        ]
        for case in cases
    ]
    return report.table(["Case", "Figure", *losses.RUNTIMES, "Ratio"], lines)


def write_losses(page: Page, cases: list[losses.Case]) -> None:
    lines = []
    for name, kind in losses.KINDS.items():
        if ratios := [case.ratio for case in cases if case.kind == name and not case.priced]:
            figures = map(losses.share, [statistics.median(ratios), max(ratios)])
            lines.append([kind.title, str(len(ratios)), *figures])
    shapes = len({case.name.split(".")[0] for case in cases})
    parts = [
        f"There are {shapes} shapes, which make {len(cases)} cases on their flavours of runtime.",
        report.table(["Figure", "Cases", "Median ratio", "Worst ratio"], lines),
    ]
    if lost := [case for case in cases if case.is_loss]:
        parts += [f"These are over {losses.LIMIT} times tokio's figure:", case_table(lost)]
    else:
        parts.append(f"None of those is over {losses.LIMIT} times tokio's figure.")
    priced = case_table([case for case in cases if case.priced])
    parts += ["These are the priced exceptions, which the first table leaves out:", priced]
    page.replace("losses", "\n" + "\n\n".join(parts) + "\n")
