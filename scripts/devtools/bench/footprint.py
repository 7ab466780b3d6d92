"""What the echo example costs to build: the CPU time of a clean build, and its binary's size."""

import resource
import shutil
from pathlib import Path

from ..cargo import TOKIO_VERSION, toml_value
from ..cli import ROOT, run, write_if_changed
from . import report
from .results import Race, Results, Series, folder

RUNTIMES = ["tokaido", "tokio"]
ROUNDS, QUICK_ROUNDS = 3, 1
#: The most that each figure may be, as a multiple of tokio's.
GOAL = 1.1
#: Each row's title, and the kind of its figure.
ROWS = {
    "build_cpu": ("CPU time of a clean release build", "time"),
    "build_size": ("size of the binary", "bytes"),
}


def project(runtime: str) -> Path:
    """Writes a package that consists of the example, and has the runtime with `full`."""
    package = folder() / f"echo-on-{runtime}"
    ours = {"package": "tokaido", "path": str(ROOT)}
    source = ours if runtime == "tokaido" else {"version": f"={TOKIO_VERSION}"}
    dependency = toml_value({**source, "features": ["full"]})
    head = '[workspace]\n[package]\nname = "echo"\nedition = "2024"\n'
    write_if_changed(package / "Cargo.toml", f"{head}[dependencies]\ntokio = {dependency}\n")
    example = (ROOT / "examples" / "echo.rs").read_text()
    write_if_changed(package / "src" / "main.rs", example.replace("tokaido::", "tokio::"))
    return package


def prepare() -> None:
    for runtime in RUNTIMES:
        run("cargo", "fetch", cwd=project(runtime))


def children_cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e9


def clean_build(runtime: str) -> dict[str, float]:
    package = project(runtime)
    target = package / "target"
    shutil.rmtree(target, ignore_errors=True)
    # A cache in front of the compiler would make a clean build meaningless.
    env = {"CARGO_TARGET_DIR": str(target), "RUSTC_WRAPPER": "", "CARGO_INCREMENTAL": "0"}
    before = children_cpu_time()
    run("cargo", "build", "--release", "--offline", "--timings", cwd=package, env=env)
    used = children_cpu_time() - before
    return {"build_cpu": used, "build_size": (target / "release" / "echo").stat().st_size}


def measure(results: Results, rounds: int) -> None:
    print("Building the echo example from nothing…")
    races: dict[str, Race] = {
        row: {runtime: Series(rounds < ROUNDS) for runtime in RUNTIMES} for row in ROWS
    }
    for turn in range(rounds):
        for runtime in reversed(RUNTIMES) if turn % 2 else RUNTIMES:
            for row, figure in clean_build(runtime).items():
                races[row][runtime].add(figure)
    for row, race in races.items():
        results.record(row, "standard", race)


def all_met(results: Results) -> bool:
    return all(report.ratio(race) <= GOAL for row in ROWS if (race := results.get(row)))


def render(results: Results) -> str:
    lines = [
        [title, *report.cells(race, kind), f"{GOAL:g}", report.verdict(report.ratio(race), GOAL)]
        for row, (title, kind) in ROWS.items()
        if (race := results.get(row))
    ]
    return report.table(["The echo example", *RUNTIMES, "Ratio", "Goal", "Verdict"], lines)
