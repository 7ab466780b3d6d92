#!/usr/bin/env python3
"""Checks the list of system calls in docs/systems.md against traces.

It runs each part of benches/calls under strace, on tokio and on tokaido. A call that only tokaido
makes has to be on the list. In strict mode, its row has to say that it is made there too.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from devtools.bench.race import build_program
from devtools.cli import ROOT, Failure, finish

PARTS = ["timers", "sockets", "copy", "files", "paths", "fifo", "stdio", "children"]
#: The allocator and the threads of any program make these, or not, as their timing has it.
INCIDENTAL = {"brk", "madvise", "mmap", "mprotect", "mremap", "munmap", "sched_yield"}
#: tokio parks and wakes its workers with these, though a short run may happen to need none.
WAKING = re.compile(r"(?m)^\d+ +(futex\(|epoll_wait\(|write\(\d+<anon_inode:\[eventfd\]>).*")
#: What an older strace prints for a call that it does not know.
NEWER_THAN_STRACE = {"syscall_0x1c3": "cachestat"}


def listed() -> dict[str, bool]:
    """Each call of the docs' table, and whether strict mode makes it too."""
    section = (ROOT / "docs" / "systems.md").read_text().split("## In a sandbox")[1]
    calls: dict[str, bool] = {}
    for row in re.findall(r"^\| `.*", section.split("\n## ")[0], re.MULTILINE):
        cells = [cell.strip() for cell in row.strip("|").split("|")]
        for call in re.findall(r"`(\w+)`", cells[0]):
            calls[call] = calls.get(call, False) or cells[-1] == "yes"
    return calls


def calls_in(trace: str) -> set[str]:
    """The calls after the program's `getppid`, save those of its children."""
    lines = re.findall(r"^(\d+) +(\w+)\(", WAKING.sub("", trace), re.MULTILINE)
    lines = lines[[call for _, call in lines].index("getppid") + 1 :]
    children = {process for process, call in lines if call == "execve"}
    calls = {call for process, call in lines if process not in children}
    return {NEWER_THAN_STRACE.get(call, call) for call in calls} - INCIDENTAL


def trace(program: Path, part: str, *, strict: bool) -> set[str]:
    silent, held_open = os.pipe2(os.O_NONBLOCK)
    with tempfile.TemporaryDirectory(dir=program.parent) as name:
        folder = Path(name)
        os.mkfifo(folder / "fifo")
        (folder / "file").write_bytes(bytes(2 << 20))
        # The time of access has to be a tick after the write.
        time.sleep(0.02)
        (folder / "file").read_bytes()
        done = subprocess.run(
            ["strace", "-f", "-y", "-o", "trace", program, part],
            cwd=folder,
            env={**os.environ, "TOKAIDO_STRICT": str(int(strict))},
            stdin=silent,
            capture_output=True,
            text=True,
            timeout=60,
        )
        os.close(silent)
        os.close(held_open)
        if done.returncode != 0:
            raise Failure(f"`{program.name} {part}` failed under strace:\n{done.stderr}")
        return calls_in((folder / "trace").read_text())


def main() -> bool:
    argparse.ArgumentParser(description=__doc__).parse_args()
    if not shutil.which("strace"):
        raise Failure("this needs strace")
    theirs, ours = (build_program(f"on-{it}", f"calls-on-{it}") for it in ("tokio", "tokaido"))
    calls, is_complete = listed(), True
    for part in PARTS:
        usual = trace(theirs, part, strict=False)
        for strict in (False, True):
            extra = trace(ours, part, strict=strict) - usual
            missing = {it for it in extra if it not in calls or (strict and not calls[it])}
            print(f"{part}{', strict' * strict}: {' '.join(sorted(extra)) or 'none'}")
            if missing:
                print(f"  not in docs/systems.md: {' '.join(sorted(missing))}")
                is_complete = False
    return is_complete


if __name__ == "__main__":
    finish(main)
