"""The rows that need outside crates or tools: axum, mini-redis, and the time of a clean build."""

import re
import resource
import shutil
import socket
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..cargo import TOKIO_VERSION, toml_value
from ..cli import ROOT, Failure, run, write_if_changed
from . import programs
from .results import Race, Results, Series, folder

RUNTIMES = ["tokaido", "tokio"]

#: What one run of a step gives: for each of its rows, the figure and the CPU time.
Samples = dict[str, tuple[float, float]]


def cargo(project: Path, *arguments: str) -> None:
    env = {
        "CARGO_TARGET_DIR": str(project / "target"),
        "CARGO_PROFILE_DEV_DEBUG": "true",
        # A cache in front of the compiler would make a clean build meaningless.
        "RUSTC_WRAPPER": "",
        # Cargo builds a path dependency incrementally, and one from git or a registry not.
        "CARGO_INCREMENTAL": "0",
    }
    run("cargo", *arguments, cwd=project, env=env)


def empty_program(runtime: str) -> Path:
    """A project that has the runtime with `full`, and does nothing with it but start it."""
    project = folder() / f"build-on-{runtime}"
    ours = {"package": "tokaido", "path": str(ROOT)}
    source = ours if runtime == "tokaido" else {"version": f"={TOKIO_VERSION}"}
    dependency = toml_value({**source, "features": ["full"]})
    package = '[workspace]\n[package]\nname = "empty"\nedition = "2021"\n'
    write_if_changed(project / "Cargo.toml", f"{package}[dependencies]\ntokio = {dependency}\n")
    write_if_changed(project / "src" / "main.rs", "#[tokio::main]\nasync fn main() {}\n")
    return project


def prepare(steps: list[str]) -> None:
    if "axum" in steps and not shutil.which("wrk"):
        raise Failure("the axum rows need `wrk`, which is a package of most distributions")
    for runtime in RUNTIMES:
        if set(steps) - {"build"}:
            programs.build(runtime)
        if "build" in steps:
            cargo(empty_program(runtime), "fetch")


@contextmanager
def hello_server(runtime: str) -> Iterator[tuple[str, Callable[[], int]]]:
    """Runs the axum server. Gives its address, and a clock of the CPU time that it has used."""
    with programs.serving(programs.binary(runtime, "serve"), "hello", "2") as (address, pid):
        # What `clock_getcpuclockid` computes on Linux.
        yield address, lambda: time.clock_gettime_ns(~pid << 3 | 2)


def children_cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e9


def axum(runtime: str) -> Samples:
    with hello_server(runtime) as (address, cpu_clock):
        before = cpu_clock()
        output = run("wrk", "-t1", "-c64", "-d1s", "--latency", f"http://{address}/").stdout
        cpu_time = cpu_clock() - before
    requests = re.search(r"([1-9]\d*) requests in", output)
    p99 = re.search(r"99%\s+([\d.]+)(us|ms|s)", output)
    if not requests or not p99 or "Socket errors" in output or "Non-2xx" in output:
        raise Failure(f"wrk saw failures on {runtime}:\n{output}")
    latency = float(p99[1]) * {"us": 1e3, "ms": 1e6, "s": 1e9}[p99[2]]
    return {"axum_cpu": (cpu_time / int(requests[1]), 0), "axum_p99": (latency, 0)}


def paced(runtime: str) -> Samples:
    """Sends a request each millisecond, over 16 connections in turn."""
    with hello_server(runtime) as (address, cpu_clock):
        host, port = address.split(":")
        connections = [socket.create_connection((host, int(port)), timeout=10) for _ in range(16)]

        def request(connection: socket.socket) -> None:
            connection.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
            if not connection.recv(4096).endswith(b"Hello, World!"):
                raise Failure(f"the server on {runtime} gave a wrong answer")

        for connection in connections:
            request(connection)
        count, start, before = 1000, time.monotonic(), cpu_clock()
        for index in range(count):
            time.sleep(max(0, start + index / 1000 - time.monotonic()))
            request(connections[index % len(connections)])
        cpu_time = cpu_clock() - before
        for connection in connections:
            connection.close()
    return {"paced_cpu": (cpu_time / count, 0)}


def redis(runtime: str) -> Samples:
    before = children_cpu_time()
    each, pairs = run(programs.binary(runtime, "redis")).stdout.split()
    return {"redis": (float(each), (children_cpu_time() - before) / int(pairs))}


def build(runtime: str) -> Samples:
    project = empty_program(runtime)
    shutil.rmtree(project / "target", ignore_errors=True)
    start, before = time.monotonic_ns(), children_cpu_time()
    cargo(project, "build", "--offline")
    return {"build": (time.monotonic_ns() - start, children_cpu_time() - before)}


STEPS = {"axum": axum, "paced": paced, "redis": redis, "build": build}


def measure(results: Results, steps: list[str], quick: bool) -> None:
    prepare(steps)
    for step in steps:
        print(f"Running the step `{step}`…")
        races: dict[str, Race] = defaultdict(lambda: {name: Series(quick) for name in RUNTIMES})
        for turn in range(1 if quick else 5 if step == "build" else 31):
            for runtime in reversed(RUNTIMES) if turn % 2 else RUNTIMES:
                for row, sample in STEPS[step](runtime).items():
                    races[row][runtime].add(*sample)
        for row, race in races.items():
            results.record(row, "standard", race)
