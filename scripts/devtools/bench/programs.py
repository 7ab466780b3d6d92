"""Builds benches/servers on each runtime, and starts its servers."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..cargo import STAND_IN, TOKIO_VERSION, locked_tokios, toml_value
from ..cli import ROOT, Failure, run, write_if_changed
from .results import folder

SOURCE = ROOT / "benches" / "servers"

#: What each copy builds. The load is always upstream's build, so both servers meet the same one.
BINARIES = {"tokio": ["serve", "load", "peer"], "tokaido": ["serve"]}
PEERS = ["smol", "compio"]

Command = list[str | Path]


def project(runtime: str) -> Path:
    return folder() / f"servers-on-{runtime}"


def binary(runtime: str, name: str) -> Path:
    path = project(runtime) / "bin" / name
    if not path.exists():
        raise Failure(f"{path} is not built yet: run `scripts/bench.py --servers --build`")
    return path


def build(runtime: str) -> None:
    copy = project(runtime)
    for source in SOURCE.glob("src/**/*.rs"):
        write_if_changed(copy / source.relative_to(SOURCE), source.read_text())
    manifest = (SOURCE / "Cargo.toml").read_text()
    if runtime == "tokaido":
        manifest = manifest.replace(f'"={TOKIO_VERSION}"', '"1"')
        manifest += f"\n[patch.crates-io]\ntokio = {toml_value({'path': str(STAND_IN)})}\n"
    write_if_changed(copy / "Cargo.toml", manifest)

    # In one folder, the crates that do not use tokio are built once for both copies.
    target = folder() / "servers-target"
    chosen = [f"--bin={name}" for name in BINARIES[runtime]]
    run("cargo", "build", "--release", *chosen, cwd=copy, env={"CARGO_TARGET_DIR": str(target)})
    if any("source" in entry for entry in locked_tokios(copy)) != (runtime == "tokio"):
        raise Failure(f"{copy} was not built on {runtime}")
    (copy / "bin").mkdir(exist_ok=True)
    for name in BINARIES[runtime]:
        shutil.copy(target / "release" / name, copy / "bin")


@contextmanager
def serving(*command: str | Path) -> Iterator[tuple[str, int]]:
    """Runs a server until the block ends. Gives its address and its process id."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not server.stdout or not (address := server.stdout.readline().strip()):
                raise Failure(f"{command[0]} did not start")
            yield address, server.pid
        finally:
            server.kill()


def peers(program: str, threads: int) -> dict[str, Command]:
    """The commands of a program on those other runtimes that start here."""
    commands = {}
    for name in PEERS:
        command: Command = [binary("tokio", "peer"), name, program, str(threads)]
        try:
            with serving(*command):
                commands[name] = command
        except Failure:
            print(f"{name} is left out, because it did not start", file=sys.stderr)
    return commands


def load(server: Command, program: str, milliseconds: int, threads: int = 1) -> dict[str, float]:
    """Loads a fresh server, and returns the figures by their names."""
    with serving(*server) as (address, pid):
        arguments = map(str, [program, address, pid, milliseconds, threads])
        output = run(binary("tokio", "load"), *arguments).stdout
    return {name: float(value) for name, value in map(str.split, output.splitlines())}
