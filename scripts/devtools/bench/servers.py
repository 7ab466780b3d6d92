"""The whole programs of benches/servers, under load from another process."""

import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ..cli import Failure, write_if_changed
from . import places, programs, report
from .results import Race, Results, Series, folder
from .rows import SHAPES

ROUNDS, QUICK_ROUNDS = 11, 3
RUNS_IN = ["standard", "one", "current", "eight", "cores"]


@dataclass(frozen=True)
class ServerRow:
    name: str
    title: str
    #: The most that tokaido's figure may be, as a share of tokio's.
    goal: float
    #: What `serve` and `load` call the program, and what `load` calls the figure. After a colon
    #: comes the place of the program's files.
    program: str
    figure: str = "cpu"


ROWS = [
    ServerRow("serve_dir", "axum `ServeDir`, CPU per 4 KiB file", 0.3, "files"),
    ServerRow("serve_overlay", "the same on an overlay, as in a container", 0.45, "files:overlay"),
    ServerRow("serve_tmpfs", "the same on tmpfs", 0.35, "files:tmpfs"),
    ServerRow("serve_foreign", "the same for another user's files", 1, "files:foreign"),
    ServerRow("proxy", "TCP proxy, CPU per MiB", 0.45, "proxy"),
    ServerRow("light_p90", "light route beside a heavy one, p90", 0.25, "mixed", "p90"),
    ServerRow("light_p99", "light route beside a heavy one, p99", 0.25, "mixed", "p99"),
    # That is, at least 0.95 of tokio's rate.
    ServerRow("light_heavy", "that heavy route, time per answer", 1 / 0.95, "mixed", "heavy"),
    ServerRow("hello", "axum hello, CPU per request", 0.92, "hello"),
    ServerRow("tonic", "tonic, CPU per unary call", 0.92, "grpc"),
    ServerRow("mini_redis", "mini-redis, CPU per command", 0.92, "redis"),
    ServerRow("chat", "chat server, CPU per delivery", 0.9, "chat"),
    ServerRow("echo", "TCP echo, CPU per round trip", 0.92, "echo"),
]
NAMES = [row.name for row in ROWS]


def build() -> None:
    for runtime in programs.BINARIES:
        programs.build(runtime)


def site() -> Path:
    """The folder that `ServeDir` serves."""
    path = folder() / "site"
    for index in range(256):
        write_if_changed(path / f"{index}.txt", f"{index:<63}\n" * 64)
    return path


def server_commands(program: str, workers: int) -> dict[str, programs.Command]:
    program, _, place = program.partition(":")
    wrapper, files = places.prepare(place, site()) if program == "files" else ([], None)
    arguments: programs.Command = [program, str(workers), *([files] if files else [])]
    commands = {
        it: [*wrapper, programs.binary(it, "serve"), *arguments] for it in ("tokaido", "tokio")
    }
    return commands | (programs.peers(program, workers) if program == "echo" else {})


def one_run(command: programs.Command, program: str, workers: int) -> dict[str, float]:
    # A percentile needs more calls than a mean does.
    milliseconds = 600 if program == "mixed" else 250
    threads = max(1, workers // 2) if workers == SHAPES["cores"].workers else 1
    return programs.load(command, program.partition(":")[0], milliseconds, threads)


def race(program: str, workers: int, rounds: int) -> dict[str, Race]:
    """Runs a program on each runtime in turn. Returns a race for each of its figures."""
    commands = server_commands(program, workers)
    races: dict[str, Race] = defaultdict(lambda: {it: Series(rounds < ROUNDS) for it in commands})
    for turn in range(rounds):
        for runtime in reversed(commands) if turn % 2 else commands:
            try:
                figures = one_run(commands[runtime], program, workers)
            except Failure as failure:
                raise Failure(f"`{program}` failed on {runtime}: {failure}") from failure
            for figure, value in figures.items():
                races[figure][runtime].add(value)
    return races


def with_siblings(rows: list[ServerRow]) -> list[ServerRow]:
    """Adds the rows that the same runs measure."""
    return [row for row in ROWS if row.program in {chosen.program for chosen in rows}]


def measure(results: Results, rows: list[ServerRow], shape: str, rounds: int) -> None:
    for program in dict.fromkeys(row.program for row in rows):
        its_rows = [row for row in rows if row.program == program]
        print(f"Running {', '.join(row.name for row in its_rows)} with {SHAPES[shape].title}…")
        try:
            races = race(program, SHAPES[shape].workers, rounds)
        except Failure as failure:
            print(failure, file=sys.stderr)
            for row in its_rows:
                results.record_failure(row.name, shape)
        else:
            for row in its_rows:
                results.record(row.name, shape, races[row.figure])


def goal(row: ServerRow, shape: str) -> float:
    """The goals are set for two workers. In other shapes, a program must not be slower."""
    return row.goal if shape == "standard" else max(1, row.goal)


def is_met(row: ServerRow, shape: str, race: Race) -> bool:
    return report.ratio(race) <= goal(row, shape)


def all_met(results: Results, rows: list[ServerRow]) -> bool:
    races = [(row, shape, results.get(row.name, shape)) for row in rows for shape in SHAPES]
    return all(is_met(row, shape, race) for row, shape, race in races if race)


def cells(row: ServerRow, shape: str, race: Race) -> dict[str, str]:
    """A line of the table, by column."""
    return {
        **{runtime: report.with_spread(series, "time") for runtime, series in race.items()},
        "Ratio": report.share(report.ratio(race)),
        "Goal": f"{goal(row, shape):.3g}",
        "Verdict": "met" if is_met(row, shape, race) else "missed",
    }


COLUMNS = ["tokaido", "tokio", "Ratio", "Goal", "Verdict", *programs.PEERS]


def render(results: Results, rows: list[ServerRow]) -> str:
    parts = []
    for shape in SHAPES:
        lines = [
            [row.name, *(cells(row, shape, race).get(column, "") for column in COLUMNS)]
            for row in rows
            if (race := results.get(row.name, shape))
        ]
        if lines:
            parts.append(f"Whole programs, with {SHAPES[shape].title}:")
            parts.append(report.table(["Program", *COLUMNS], lines))
    return "\n\n".join(parts)
