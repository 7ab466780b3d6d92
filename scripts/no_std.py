#!/usr/bin/env python3
"""Checks tokaido without std, with the write-ahead log in examples/no-std.

  tree   `portable` and tokaido-compat-core bring no tokio, and turn no crate's `std` feature on
  qemu   the log runs on bare aarch64 under QEMU, and answers over the serial port; prints the
         sizes for docs/no-std.md
  linux  the log runs as a Linux program without std, on four threads
  host   the log runs on real files with std: on tokaido, and as a packaged crate on upstream tokio
  switch the example is as `tokaido-migrate apply --no-std` leaves it, and its audit is clean
  build  the log builds for thumbv7em-none-eabi and wasm32-unknown-unknown
"""

import struct
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from devtools.cargo import locked_tokios
from devtools.cli import ROOT, chosen_checks, finish, run, scratch
from devtools.project import Finding, migrate, passes
from toolchain import cross, require

EXAMPLE = ROOT / "examples" / "no-std"
BARE_METAL = "aarch64-unknown-none"
BUILT_ONLY = ["thumbv7em-none-eabi", "wasm32-unknown-unknown"]
QEMU = "qemu-system-aarch64 -machine virt -cpu cortex-a53 -nic none -nographic -kernel".split()

#: A lost wake-up is a hang, and this many seconds tell one from a slow machine.
HANG_GUARD = "120"

#: What is typed on the serial port, and the answer to each line. A terminal ends a line with `\\r`.
DIALOGUE = [
    ("put 7 over the wire\n", "stored"),
    ("get 7\r", "value over the wire"),
    ("get 8\r\n", "missing"),
    ("get seven\n", "error: the key is not a number"),
    ("quit\n", "bye"),
]


def cargo(*arguments: str, target: str | None = None) -> Path | None:
    """Runs cargo in the example. Returns its folder for release builds, or `None` if it failed."""
    folder = scratch() / "no-std"
    flags, env = [], {"CARGO_TARGET_DIR": str(folder)}
    if target:
        setup = cross(target, "core,alloc")
        flags, env = setup.flags, env | setup.env
    done = run("cargo", *arguments, *flags, cwd=EXAMPLE, env=env, check=False)
    if done.returncode != 0:
        print(done.stdout, done.stderr, sep="", file=sys.stderr)
        return None
    return folder / (target or "") / "release"


def prints(expected: list[str], *command: str | Path) -> bool:
    """Runs a program in an empty folder. It must end well, and print each expected line."""
    with tempfile.TemporaryDirectory() as folder:
        done = run("timeout", HANG_GUARD, *command, cwd=Path(folder), check=False)
    lines = (done.stdout + done.stderr).splitlines()
    missing = [line for line in [*expected, "ok"] if line not in lines]
    for line in [*lines, *(f"missing: {line}" for line in missing)]:
        print(f"  {line}")
    if done.returncode != 0:
        print("  it hung" if done.returncode == 124 else f"  it exited with {done.returncode}")
    return done.returncode == 0 and not missing


def loaded_bytes(program: Path) -> int:
    """The code, constants and initial data of a 64-bit ELF file: what would go into flash."""
    elf = program.read_bytes()
    (table,), (size, count) = struct.unpack_from("<Q", elf, 32), struct.unpack_from("<HH", elf, 54)
    segments = (struct.unpack_from("<I28xQ", elf, table + size * index) for index in range(count))
    return sum(length for kind, length in segments if kind == 1)


def tree() -> bool:
    command = "cargo tree -p tokaido-compat-core --prefix none".split()
    faults = set()
    for target in [BARE_METAL, *BUILT_ONLY, "x86_64-unknown-linux-gnu"]:
        # A procedural macro runs in the compiler, so it may use std. It may not use tokio.
        for edges, banned in [("normal", set()), ("normal,no-proc-macro", {"std"})]:
            listing = run(*command, "-e", edges, "--target", target, "--format", "{p}|{f}").stdout
            for line in listing.splitlines():
                package, features = line.removesuffix(" (*)").rsplit("|", 1)
                if package.split()[0] in ("tokio", "tokio-macros") or banned & {*features.split(",")}:
                    faults.add(f"  {package} [{features}] on {target}")
    for fault in sorted(faults):
        print(fault)
    return not faults


def qemu() -> bool:
    require(QEMU[0], "qemu-system-arm")
    built = cargo("build", "--release", "-p", "wal-qemu", target=BARE_METAL)
    if not built:
        return False
    programs = {
        "hello": ["hello from a task"],
        "log": ["records recovered: 201", "interrupts delivered: 2000"],
    }
    results = []
    for name, expected in programs.items():
        print(f"  {name}: {loaded_bytes(built / name):,} bytes")
        results.append(prints(expected, *QEMU, built / name))
    print(f"  serve: {loaded_bytes(built / 'serve'):,} bytes")
    return all([*results, converses(built / "serve")])


def converses(program: Path) -> bool:
    typed = "".join(line for line, _ in DIALOGUE)
    command = ["timeout", HANG_GUARD, *QEMU, str(program)]
    answers = subprocess.run(command, input=typed, capture_output=True, text=True).stdout.splitlines()
    for line in answers:
        print(f"  {line}")
    return answers == ["ready", *(answer for _, answer in DIALOGUE), "ok"]


def linux() -> bool:
    built = cargo("build", "--release", "-p", "wal-linux")
    expected = ["records recovered: 201", "threads that stole: 3", "wakes across threads: 1000"]
    return built is not None and prints(expected, built / "wal-linux")


def host() -> bool:
    if not cargo("test", "-p", "wal") or not cargo("package", "-p", "wal", "--allow-dirty"):
        return False
    (archive,) = (scratch() / "no-std" / "package").glob("wal-*.crate")
    with tempfile.TemporaryDirectory() as folder, tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
        crate = Path(folder, archive.stem)
        if not cargo("test", "--manifest-path", str(crate / "Cargo.toml")):
            return False
        names_us = "tokaido" in (crate / "Cargo.toml").read_text()
        return not names_us and ["source" in each for each in locked_tokios(crate)] == [True]


def switch() -> bool:
    def check() -> None:
        migrate("scan", "--no-std", EXAMPLE / "wal")
        migrate("audit", "--no-std", EXAMPLE)
        if "Nothing to change" not in (report := migrate("apply", "--no-std", "--dry-run", EXAMPLE)):
            raise Finding(report)

    return passes("  the switch", check)


def build() -> bool:
    return all([cargo("build", "--release", "-p", "wal", target=each) for each in BUILT_ONLY])


CHECKS: dict[str, Callable[[], bool]] = {
    check.__name__: check for check in [tree, qemu, linux, host, switch, build]
}


def main() -> bool:
    failed = []
    for name in chosen_checks(__doc__, CHECKS):
        print(name)
        if not CHECKS[name]():
            failed.append(name)
    print(f"failed: {', '.join(failed)}" if failed else "every check passed")
    return not failed


if __name__ == "__main__":
    finish(main)
