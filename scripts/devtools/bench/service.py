"""The service of benches/servers at everyday load: a fixed mean rate, on eight workers."""

import statistics
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from . import postgres, programs, report
from .results import Race, Results, Series
from .rows import SHAPES

ROUNDS, QUICK_ROUNDS = 7, 2
MILLISECONDS = 450
SHAPE = "eight"
#: tokio on one thread, which never has another worker to wake.
FLOOR = "floor"
#: What `load` calls each figure, and its column.
FIGURES = {"cpu": "CPU", "p50": "p50", "p99": "p99", "switches": "Switches"}
#: The most that each figure's geometric mean may be, as a share of tokio's.
MEAN_GOALS = {"cpu": 0.78, "p50": 1.05, "p99": 1.25}
#: A run that keeps less of its rate than this was overloaded.
LEAST_RATE = 0.9


@dataclass(frozen=True)
class ServiceRow:
    route: str
    title: str
    #: The most that tokaido's CPU time may be, as a share of tokio's.
    goal: float
    rate: int

    @property
    def name(self) -> str:
        return f"{self.route}_{self.rate}"

    def race(self, results: Results, figure: str) -> Race:
        return results.races[f"{self.name}_{figure}", SHAPE]


ROWS = [
    ServiceRow(route, title, goal, rate)
    for route, title, goal, rates in [
        ("hello", "a fixed answer", 0.88, (2000, 8000)),
        ("gateway", "a call to another service", 0.85, (2000, 8000)),
        ("queries", "three queries in turn", 0.8, (2000, 8000)),
        ("spawned", "four spawned queries, joined", 0.7, (2000, 8000)),
        ("connect", "a connection for each request", 0.75, (2000, 8000)),
        ("blocking", "one `spawn_blocking`", 0.78, (1000, 6000)),
    ]
    for rate in rates
]


def measured(results: Results, rows: list[ServiceRow]) -> list[ServiceRow]:
    return [row for row in rows if results.get(f"{row.name}_cpu", SHAPE)]


def ticks() -> tuple[int, int]:
    """The time that a virtual machine's host has given to others so far, and all time."""
    times = list(map(int, Path("/proc/stat").read_text().split()[1:9]))
    return times[-1], sum(times)


def one_run(command: programs.Command, row: ServiceRow) -> dict[str, float]:
    stolen_before, all_before = ticks()
    figures = programs.load(command, f"/{row.route}@{row.rate}", MILLISECONDS)
    stolen_after, all_after = ticks()
    return {**figures, "steal": (stolen_after - stolen_before) / (all_after - all_before)}


def server_commands(row: ServiceRow, backends: list[str]) -> dict[str, programs.Command]:
    def serve(runtime: str, workers: int) -> programs.Command:
        return [programs.binary(runtime, "serve"), "service", str(workers), *backends]

    workers = SHAPES[SHAPE].workers
    return {
        "tokaido": serve("tokaido", workers),
        "tokio": serve("tokio", workers),
        FLOOR: serve("tokio", 0),
        **(programs.peers("service", workers) if row.route == "hello" else {}),
    }


def measure(results: Results, rows: list[ServiceRow], rounds: int) -> None:
    upstream: programs.Command = [programs.binary("tokio", "serve"), "hello", "0"]
    with postgres.running() as database, programs.serving(*upstream) as (address, _):
        for row in rows:
            print(f"Running the service's /{row.route} at {row.rate:,} requests a second…")
            commands = server_commands(row, [f"http://{address}/", database])
            races: dict[str, Race] = defaultdict(dict)
            for turn in range(rounds):
                for runtime in reversed(commands) if turn % 2 else commands:
                    for figure, value in one_run(commands[runtime], row).items():
                        races[figure].setdefault(runtime, Series(rounds < ROUNDS)).add(value)
            for figure, race in races.items():
                results.record(f"{row.name}_{figure}", SHAPE, race)


def mean(results: Results, rows: list[ServiceRow], figure: str, runtime: str = "tokaido") -> float:
    """The geometric mean of the rows' paired ratios to tokio."""
    ratios = (report.ratio_to_tokio(row.race(results, figure), runtime) for row in rows)
    return statistics.geometric_mean(ratios)


def ratios(results: Results, rows: list[ServiceRow]) -> list[str]:
    """The cells of `FIGURES` and the floor's, for one row or as the mean of several."""
    ours = [mean(results, rows, figure) for figure in FIGURES]
    return [report.share(it) for it in [*ours, mean(results, rows, "cpu", FLOOR)]]


def conditions(results: Results, rows: list[ServiceRow]) -> str:
    """Says how much time the host stole, and which rows this machine could not keep up with."""
    series = [it for row in rows for it in row.race(results, "steal").values()]
    steal = [share for it in series for share in it.figures]
    text = f"The host stole {statistics.mean(steal):.1%} of the CPU time"
    text += f", and {max(steal):.0%} in the worst run."
    for row in rows:
        kept = min(row.race(results, "rate")[it].median for it in ("tokaido", "tokio"))
        if kept < LEAST_RATE * row.rate:
            text += f"\nWith {row.title}, the machine kept up only {kept:,.0f} of {row.rate:,}"
            text += " requests a second."
    return text


def all_met(results: Results, rows: list[ServiceRow]) -> bool:
    means = MEAN_GOALS if rows == ROWS else {}
    return all(mean(results, [row], "cpu") <= row.goal for row in rows) and all(
        mean(results, rows, figure) <= goal for figure, goal in means.items()
    )


def render(results: Results, rows: list[ServiceRow]) -> str:
    def amounts(row: ServiceRow, figure: str, runtime: str) -> str:
        value = row.race(results, figure)[runtime].median
        return f"{value:.2f}" if figure == "switches" else report.amount(value, "time")

    def judged(rows: list[ServiceRow], goal: float) -> list[str]:
        verdict = report.verdict(mean(results, rows, "cpu"), goal)
        return [*ratios(results, rows), f"{goal:g}", verdict]

    figures = [
        [row.name, runtime, *(amounts(row, figure, runtime) for figure in FIGURES)]
        for row in rows
        for runtime in row.race(results, "cpu")
    ]
    lines = [[row.name, *judged([row], row.goal)] for row in rows]
    lines.append(["geometric mean", *judged(rows, MEAN_GOALS["cpu"])])
    latency = [
        f"The mean of {it} has the goal {goal:g}: {report.verdict(mean(results, rows, it), goal)}."
        for it, goal in MEAN_GOALS.items()
        if it != "cpu"
    ]
    parts = [
        "The service, for each request. The floor is tokio on one thread:",
        report.table(["Route", "Runtime", *FIGURES.values()], figures),
        "As ratios to tokio on eight workers:",
        report.table(["Route", *FIGURES.values(), "Floor's CPU", "CPU goal", "Verdict"], lines),
        "\n".join([*latency, conditions(results, rows)]),
    ]
    return "\n\n".join(parts)
