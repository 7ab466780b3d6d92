#!/usr/bin/env python3
"""Soaks the runtime in tasks, connections, timers, files, aborts and restarts, on each backend.

Each round starts a runtime with 1, 2 or 16 workers or on the current thread, loads it, and drops
it. A stall, a wrong byte or a panic fails the soak. So do memory, threads or descriptors that have
grown since the first four rounds. It runs five rounds on each backend, however short the duration.

The seed fixes what the tasks do, but not how the threads interleave. Linux only.
"""

import argparse
import os
import resource
import shutil
import subprocess
import tempfile

from devtools.cli import Failure, finish
from devtools.suite import build_tests

#: Not a value of `TOKAIDO_BACKEND`: it is epoll, in a build with this feature.
RING = "io-uring"
BACKENDS = ["epoll", "polling", "poll", RING]
FAULTS = ["lost-wake", "wrong-byte", "memory", "thread", "descriptor"]
TEST = "it_loses_no_wake_and_no_byte_and_leaks_nothing"
#: By default glibc keeps up to 64 MiB of freed memory for each thread, which would hide a leak.
MALLOC = {"GLIBC_TUNABLES": "glibc.malloc.mxfast=0:glibc.malloc.trim_threshold=1048576"}


def allow_descriptors(needed: int) -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard != resource.RLIM_INFINITY and hard < needed:
        raise Failure(f"it needs {needed} descriptors, and the limit is {hard}: lower --connections")
    resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))


def soak(program: str, backend: str, plan: dict[str, object]) -> bool:
    words = " ".join(f"{name}={value}" for name, value in plan.items() if value is not None)
    print(f"== {backend}: {words}")
    # Naming a backend turns the ring off.
    named = "" if backend == RING else backend
    env = {**os.environ, **MALLOC, "TOKAIDO_BACKEND": named, "TOKAIDO_TEST_CHILD": words}
    command = [program, TEST, "--exact", "--nocapture", "--quiet"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as child:
        passed = used_ring = False
        for line in child.stdout:
            passed |= " 1 passed" in line
            used_ring |= "through io_uring" in line
            if line.strip(".\n") and not line.startswith(("running", "test result")):
                print(line, end="")
    if passed and backend == RING and not used_ring:
        print("no read went to a ring: the kernel refuses one, or the file system of target/ does")
        return False
    return passed and child.returncode == 0


def check(arguments: argparse.Namespace) -> bool:
    allow_descriptors(2 * arguments.connections + 200)
    # Optimised for the races, with the assertions of a debug build.
    env = {"CARGO_PROFILE_RELEASE_DEBUG_ASSERTIONS": "true"}
    built = build_tests("--release", "--features", f"full,{RING}", "--test", "soak", env=env)["soak"]
    if arguments.build:
        return True
    backends = arguments.backend or BACKENDS
    names = ["seed", "tasks", "connections", "cores", "patience", "fault"]
    plan = {name: getattr(arguments, name) for name in names}
    plan |= {"seconds": arguments.minutes * 60 / len(backends), "resident": "true"}
    with tempfile.TemporaryDirectory() as folder:
        # A build in the meantime must not change what the later backends run.
        program = shutil.copy(built, folder)
        failed = [backend for backend in backends if not soak(program, backend, plan)]
    print(f"FAILED on {', '.join(failed)}" if failed else f"passed on {', '.join(backends)}")
    return not failed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    option = parser.add_argument
    option("--seed", type=int, default=1)
    option("--minutes", type=float, default=30, help="for all backends together (default: 30)")
    option("--cores", type=float, help="use about this many on average, such as 0.5")
    option("--tasks", type=int, default=1_000_000, help="alive at once (default: 1000000)")
    option("--connections", type=int, default=8000, help="open at once (default: 8000)")
    option("--backend", action="append", choices=BACKENDS, help="only this one; may be repeated")
    option("--patience", type=float, help="the seconds without progress in a stall (default: 120)")
    option("--fault", choices=FAULTS, help="do this wrong on purpose, to see the soak fail")
    option("--build", action="store_true", help="only build it")
    finish(lambda: check(parser.parse_args()))
