"""The workloads of benches/, which criterion runs."""

import json
from collections import defaultdict
from pathlib import Path

from ..cli import ROOT, Failure, run
from .results import Race, Results, Series, folder
from .rows import SHAPES, Row, Shape

BENCHES = ROOT / "benches"
RUNTIMES = ["tokaido", "tokio", "smol", "nagoya", "floor"]


def build_program(package: str, name: str) -> Path:
    """Builds a program of benches/ with optimisations, in the way that the race does."""
    run("cargo", "build", "--release", "--package", package, "--bin", name, cwd=BENCHES)
    manifest = run("cargo", "metadata", "--no-deps", "--format-version", "1", cwd=BENCHES).stdout
    return Path(json.loads(manifest)["target_directory"]) / "release" / name


def build_runner(runtime: str) -> Path:
    name = f"on-{runtime}"
    return build_program(name if runtime in RUNTIMES[:2] else "peers", name)


def cargo_bench(peers: bool) -> list[str]:
    return ["cargo", "bench", "--quiet", "--bench", "race", *(["--features", "peers"] * peers)]


def build(peers: bool) -> None:
    run(*cargo_bench(peers), "--no-run", cwd=BENCHES)
    for runtime in RUNTIMES if peers else RUNTIMES[:2]:
        build_runner(runtime)


def measure(results: Results, rows: list[Row], shape: str, quick: bool, peers: bool) -> None:
    names = [row.name for row in rows if row.runs_in(shape)]
    if not names:
        return
    print(f"Running {len(names)} of the workloads with {SHAPES[shape].title}…")
    samples = folder() / "samples.txt"
    samples.parent.mkdir(parents=True, exist_ok=True)
    samples.unlink(missing_ok=True)
    options = [*SHAPES[shape].arguments(), "--samples", samples, *(["--quick"] * quick)]
    done = run(*cargo_bench(peers), "--", *names, *options, cwd=BENCHES, check=False)
    if not samples.exists():
        raise Failure(f"the race did not run:\n{done.stderr.strip()}")
    if done.returncode != 0:
        print(*(line for line in done.stderr.splitlines() if "Benchmarking" not in line), sep="\n")

    races: dict[str, Race] = defaultdict(dict)
    for line in samples.read_text().splitlines():
        name, runtime, figure, cpu_time = line.split()
        races[name].setdefault(runtime, Series(quick)).add(float(figure), float(cpu_time))
    for name in names:
        if name in races:
            results.record(name, shape, races[name])
        else:
            results.record_failure(name, shape)


def profile(workload: str, runtime: str, shape: Shape) -> None:
    """Runs one workload on one runtime under `perf`, and prints where the time went."""
    command = [build_runner(runtime), workload, *shape.arguments(), "--seconds", "3"]
    data = folder() / "perf.data"
    data.parent.mkdir(parents=True, exist_ok=True)
    last_sample = run("perf", "record", "--output", data, "--", *command).stdout.splitlines()[-1]
    options = ["--stdio", "--quiet", "--sort", "symbol", "--percent-limit", "0.5"]
    report = run("perf", "report", "--input", data, *options).stdout
    print(*map(str.rstrip, report.rstrip().splitlines()), sep="\n")
    print(f"\nThe last figure and CPU time: {last_sample}\nThe profile: {data}")
    print("The program:", *command)
