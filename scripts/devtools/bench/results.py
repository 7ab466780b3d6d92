"""The samples of a run. The latest of each row are kept, so that a long run can be done in parts."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..cli import scratch, write_if_changed


def folder() -> Path:
    return scratch() / "bench"


@dataclass
class Series:
    """One runtime's samples of one row. Times are in nanoseconds per operation."""

    quick: bool
    figures: list[float] = field(default_factory=list)
    cpu_times: list[float] = field(default_factory=list)

    def add(self, figure: float, cpu_time: float = 0) -> None:
        self.figures.append(figure)
        self.cpu_times.append(cpu_time)

    @property
    def median(self) -> float:
        return statistics.median(self.figures)

    @property
    def cpu(self) -> float:
        return statistics.median(self.cpu_times)

    @property
    def spread(self) -> float | None:
        """Half the distance between the quartiles, as a share of the median."""
        if len(self.figures) < 3 or self.median == 0:
            return None
        low, _, high = statistics.quantiles(self.figures, method="inclusive")
        return (high - low) / 2 / self.median


#: A row's series, by runtime.
Race = dict[str, Series]


@dataclass
class Results:
    races: dict[tuple[str, str], Race] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def get(self, row: str, shape: str = "standard") -> Race | None:
        return self.races.get((row, shape))

    def __getitem__(self, row: str) -> Race:
        return self.races[row, "standard"]

    def record(self, row: str, shape: str, race: Race) -> None:
        self.races[row, shape] = race
        text = json.dumps({runtime: asdict(series) for runtime, series in race.items()})
        write_if_changed(folder() / "latest" / f"{row}.{shape}.json", text)

    def record_failure(self, row: str, shape: str) -> None:
        self.failures.append(f"{row} ({shape})")
        (folder() / "latest" / f"{row}.{shape}.json").unlink(missing_ok=True)

    @staticmethod
    def latest() -> "Results":
        results = Results()
        for path in (folder() / "latest").glob("*.json"):
            row, shape = path.stem.split(".")
            stored = json.loads(path.read_text())
            results.races[row, shape] = {name: Series(**each) for name, each in stored.items()}
        return results
