#!/usr/bin/env python3
"""Runs the programs of benches/traps on tokio and on tokaido, and shows what happens on each.

It exits with 1 if a program does not get through on tokaido.
"""

import argparse
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from devtools.bench.race import build_program
from devtools.cli import Failure, finish


@dataclass(frozen=True)
class Trap:
    name: str
    title: str
    #: After this many seconds, the program counts as hung.
    limit: int = 60
    #: If set, the program runs with the watchdog, which has to report something that matches.
    report: str | None = None


TRAPS = [
    Trap("no_runtime", "Using tokio outside a runtime, or without its drivers"),
    Trap("nested_block_on", "Blocking on a future inside a task"),
    Trap("drop_runtime", "Dropping a runtime in async code"),
    Trap("blocked_worker", "One worker blocks, while another is idle"),
    Trap("timer_rounding", "Short sleeps"),
    Trap("file_read_trip", "Reading a cached file"),
    Trap("unflushed_file", "Dropping a file without a flush"),
    Trap("stdin_exit", "Returning from main while stdin is being read", limit=3),
    Trap("silent_stall", "Finding the task that blocks", report=r"silent_stall\.rs:\d+"),
    Trap("futurelock", "Finding a lock that went to an abandoned future", report=r"(?i)futurelock"),
]


def attempt(program: Path, trap: Trap) -> tuple[bool, str]:
    """Whether the program got through, and what it had to say."""
    env = {key: value for key, value in os.environ.items() if key != "TOKAIDO_WATCHDOG"}
    env |= {"RUST_BACKTRACE": "0"} | ({"TOKAIDO_WATCHDOG": "100ms"} if trap.report else {})
    # An input that stays open and silent, as a terminal does.
    silent, held_open = os.pipe()
    try:
        with tempfile.TemporaryDirectory(dir=program.parent) as folder:
            options = {"cwd": folder, "env": env, "stdin": silent, "timeout": trap.limit}
            done = subprocess.run([program, trap.name], capture_output=True, text=True, **options)
    except subprocess.TimeoutExpired:
        return False, f"hangs: still running after {trap.limit} s"
    finally:
        os.close(silent)
        os.close(held_open)

    if done.returncode != 0:
        panic = re.search(r"panicked at .*:\n(.*)", done.stderr)
        return False, panic[1] if panic else f"exit status {done.returncode}: {done.stderr.strip()}"
    if trap.report:
        return bool(re.search(trap.report, done.stderr)), done.stderr.strip() or "reports nothing"
    return True, done.stdout.strip()


def main() -> bool:
    known = [trap.name for trap in TRAPS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=known, help=f"some of: {', '.join(known)}")
    names = parser.parse_args().names
    if unknown := set(names) - set(known):
        raise Failure(f"no program is named `{unknown.pop()}`; there are: {', '.join(known)}")
    programs = {name: build_program(f"on-{name}", f"traps-on-{name}") for name in ("tokio", "tokaido")}

    uncured = []
    for trap in (trap for trap in TRAPS if trap.name in names):
        print(f"{trap.title} (benches/traps/{trap.name}.rs)")
        for runtime, program in programs.items():
            through, said = attempt(program, trap)
            said = said.replace("\n", "\n" + " " * 20)
            print(f"  {runtime:<8} {'ok' if through else 'TRAPPED':<8} {said}")
            if runtime == "tokaido" and not through:
                uncured.append(trap.name)
    print(f"\nNot cured: {', '.join(uncured)}" if uncured else "\nEvery cure holds.")
    return not uncured


if __name__ == "__main__":
    finish(main)
