"""The shapes of benches/losses, each of which may cost only a little more than on tokio."""

import json
import math
import signal
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..cli import Failure, run, write_if_changed
from . import race, report
from .results import folder

RUNTIMES = ("tokaido", "tokio")
#: The most that tokaido's figure may be, as a multiple of tokio's.
LIMIT = 1.5
FEWEST_ROUNDS, MOST_ROUNDS = 3, 15
#: A result is clear if the ratios of all rounds are under the first of these, or over the second.
CLEARLY_UNDER, CLEARLY_OVER = 1.3, 1.8
#: It is also clear once one side of the limit has this many more rounds than the other.
CLEAR_LEAD = 5


@dataclass(frozen=True)
class Kind:
    title: str
    #: `time`, `bytes` or `count`.
    unit: str
    #: Figures that differ by no more than this are equal, since a ratio near zero means nothing.
    floor: float


KINDS = {
    "Latency": Kind("a latency", "time", 10e3),
    "Time": Kind("the time of a job", "time", 100e3),
    "Cpu": Kind("CPU time", "time", 200e3),
    "Bytes": Kind("memory", "bytes", 64 * 1024),
    "Count": Kind("threads, descriptors or wake-ups", "count", 0),
}


def share(ratio: float) -> str:
    return "∞" if ratio == math.inf else f"{ratio:,.0f}" if ratio >= 10 else report.share(ratio)


@dataclass
class Case:
    """A shape on one flavour of runtime, and its figures so far."""

    name: str
    kind: str
    #: Whether it may cost more than on tokio, because the program gets more for it.
    priced: bool
    #: By runtime. A run that hung or crashed counts as infinite.
    figures: dict[str, list[float]] = field(default_factory=lambda: {it: [] for it in RUNTIMES})

    @property
    def ratios(self) -> list[float]:
        pairs = zip(self.figures["tokaido"], self.figures["tokio"], strict=True)
        floor = KINDS[self.kind].floor
        return [1.0 if abs(a - b) <= floor else report.divide(a, b) for a, b in pairs]

    @property
    def ratio(self) -> float:
        return math.inf if self.failed else statistics.median(self.ratios)

    @property
    def failed(self) -> bool:
        return math.inf in self.figures["tokaido"]

    @property
    def is_loss(self) -> bool:
        return self.failed or (self.ratio > LIMIT and not self.priced)

    @property
    def is_clear(self) -> bool:
        ratios = self.ratios
        if self.failed or len(ratios) < FEWEST_ROUNDS:
            return self.failed
        lead = abs(sum(1 if ratio > LIMIT else -1 for ratio in ratios))
        far = max(ratios) <= CLEARLY_UNDER or min(ratios) > CLEARLY_OVER
        return far or lead >= CLEAR_LEAD

    def amount(self, runtime: str, factor: float = 1) -> str:
        if runtime == "tokaido" and self.failed:
            return "no result"
        value, unit = factor * statistics.median(self.figures[runtime]), KINDS[self.kind].unit
        return f"{value / 1024:,.0f} KiB" if unit == "bytes" else report.amount(value, unit)

    def line(self) -> str:
        verdict = "LOSS" if self.is_loss else "priced" if self.priced else "ok"
        figures = f"{self.amount('tokaido'):>13}{self.amount('tokio'):>13}"
        outcome = f"{share(self.ratio):>8}{len(self.ratios):>7}  {verdict}"
        return f"{self.name:<44}{self.kind.lower():<8}{figures}{outcome}"


HEADING = f"{'Case':<44}{'Figure':<8}{'tokaido':>13}{'tokio':>13}{'Ratio':>8}{'Rounds':>7}"


def build() -> None:
    for runtime in RUNTIMES:
        race.build_program(f"on-{runtime}", f"losses-on-{runtime}")


def programs() -> dict[str, Path]:
    metadata = run("cargo", "metadata", "--no-deps", "--format-version=1", cwd=race.BENCHES).stdout
    release = Path(json.loads(metadata)["target_directory"]) / "release"
    paths = {runtime: release / f"losses-on-{runtime}" for runtime in RUNTIMES}
    if missing := [path for path in paths.values() if not path.exists()]:
        raise Failure(f"{missing[0]} is not built yet: run `scripts/bench.py --losses --build`")
    return paths


def catalogue() -> list[Case]:
    """All cases, without figures."""
    lines = run(programs()["tokaido"], "list").stdout.splitlines()
    return [Case(name, kind, priced == "true") for name, kind, priced in map(str.split, lines)]


def one_run(program: Path, runtime: str, name: str) -> float:
    # glibc counts the blocks in a thread's cache as in use, though the program has freed them.
    env = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"} if name.startswith("kept_") else {}
    done = run(program, name, check=False, env=env)
    if done.returncode == 0:
        return float(done.stdout)
    cause = "it hung" if done.returncode == -signal.SIGALRM else done.stderr.strip()
    message = f"{name} failed on {runtime}, with status {done.returncode}: {cause}"
    if runtime == "tokio":
        raise Failure(message)
    print(message)
    return math.inf


def stored(case: Case) -> Path:
    return folder() / "losses" / f"{case.name}.json"


def were_measured() -> bool:
    return (folder() / "losses").exists()


def measure(cases: list[Case], most_rounds: int) -> None:
    """Fills in the figures, and prints each case as it ends."""
    paths = programs()
    print(HEADING)
    for case in cases:
        for turn in range(most_rounds):
            for runtime in reversed(RUNTIMES) if turn % 2 else RUNTIMES:
                case.figures[runtime].append(one_run(paths[runtime], runtime, case.name))
            if case.is_clear:
                break
        write_if_changed(stored(case), json.dumps(asdict(case)))
        print(case.line())


def latest(cases: list[Case]) -> list[Case]:
    """Those of the cases that have been measured, with their latest figures."""
    return [Case(**json.loads(path.read_text())) for path in map(stored, cases) if path.exists()]


def conclusion(cases: list[Case]) -> str:
    lost = [case.line() for case in cases if case.is_loss]
    summary = f"{len(lost)} of {len(cases)} cases are over {LIMIT} times tokio's figure."
    return "\n".join([summary, *lost])
