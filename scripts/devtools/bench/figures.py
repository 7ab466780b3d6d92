"""The figures of docs/performance.md. What has no new samples stays as the page has it."""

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
    titles = [row.title for row in servers.ROWS]
    shapes = ratios_by_shape(results, servers.ROWS)
    head = ["Program", *OTHER_SHAPES.values()]
    page.update_table("programs in other shapes", head, titles, shapes)
    fresh = {
        row.title: servers.cells(row, "standard", race)
        for row in servers.ROWS
        if (race := results.get(row.name))
    }
    return page.update_table("programs", ["Program", *servers.COLUMNS], titles, fresh)


def write_operations(page: Page, results: Results) -> Table:
    """Returns the main table."""
    titles = [row.title for row in ROWS]
    head = ["Workload", "tokaido", "tokio", *report.RIVALS, "floor"]
    page.update_table("peers", head, titles, parse(report.peers_table(results, ROWS, True) or ""))

    shapes = ratios_by_shape(results, ROWS)
    for row in ROWS:
        if growth := report.change(results, row, "tenfold"):
            shapes[row.title][GROWTH] = f"{growth:.2f}"
    head = ["Workload", *OTHER_SHAPES.values(), GROWTH]
    page.update_table("operations in other shapes", head, titles, shapes)
    if line := report.parallel_line(results, ROWS):
        page.replace("second worker", line)

    fresh = parse(report.standard_table(results, ROWS, True) or "")
    head = ["Workload", "tokaido", "tokio", "Ratio", "Goal", "CPU", "CPU ratio", "Verdict"]
    return page.update_table("operations", head, titles, fresh)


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
    parts += ["The priced exceptions:", case_table([case for case in cases if case.priced])]
    page.replace("losses", "\n" + "\n\n".join(parts) + "\n")
