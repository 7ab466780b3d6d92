#!/usr/bin/env python3
"""Runs examples/console, for docs/console.md.

screen  runs the service under the real tokio-console, in tmux, and checks what that shows
cost    compares the CPU time of some workloads on tokaido and on tokio, with tracing compiled in
"""

import argparse
import os
import shutil
import socket
import statistics
import subprocess
import time
import urllib.request
from collections import defaultdict
from pathlib import Path

from devtools.cli import ROOT, Failure, finish, run, scratch, write_if_changed

EXAMPLE = ROOT / "examples" / "console"
FOLDER = scratch() / "console"
RUNTIMES = ("tokio", "tokaido")

#: The key that opens each view, and what the view has to show.
VIEWS = {
    "t": ("janitor", "export", "feed", "never yielded", "lost their wakers"),
    "r": ("Interval", "Mutex", "locked=false"),
}


def build(runtime: str, program: str, profile: str) -> Path:
    """Builds one of the example's programs, with its patch or without."""
    package = EXAMPLE
    if runtime == "tokio":
        package = FOLDER / "upstream"
        manifest = (EXAMPLE / "Cargo.toml").read_text()
        write_if_changed(package / "Cargo.toml", manifest.partition("[patch.")[0])
        shutil.copytree(EXAMPLE / "src", package / "src", dirs_exist_ok=True)
        shutil.copy(EXAMPLE / "Cargo.lock", package)
    settings = {"RUSTFLAGS": "--cfg tokio_unstable", "CARGO_TARGET_DIR": str(FOLDER / "target")}
    run("cargo", "build", "--profile", profile, "--bin", program, cwd=package, env=settings)
    built = FOLDER / "target" / ("debug" if profile == "dev" else profile) / program
    return Path(shutil.copy(built, FOLDER / f"{program}-{runtime}"))


def tmux(*words: str) -> str:
    return run("tmux", "-u", "-S", FOLDER / "tmux", *words).stdout


def show(key: str, wanted: tuple[str, ...]) -> bool:
    """Prints a view of the console, as soon as it has all that is wanted."""
    deadline = time.monotonic() + 30
    while True:
        tmux("send-keys", key)
        time.sleep(1)
        view = tmux("capture-pane", "-p")
        missing = [text for text in wanted if text not in view]
        if not missing or time.monotonic() > deadline:
            print(view.rstrip(), *(f"missing: {text}" for text in missing), sep="\n")
            return not missing


def screen() -> bool:
    console = shutil.which("tokio-console")
    if console is None:
        raise Failure("tokio-console is not on the PATH; `cargo install tokio-console` gets it")
    program = build("tokaido", "service", "dev")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    settings = {**os.environ, "TOKIO_CONSOLE_BIND": address}
    command = [str(program), "127.0.0.1:0"]
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as service:
        try:
            url = next(iter(service.stdout or []), "").strip()
            if not url:
                raise Failure("the service did not start")
            client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for path in ("/", "/subscribe", "/export"):
                client.open(url + path, timeout=30).read()
            options = ("--lang", "en_US.UTF-8", "--log-dir", str(FOLDER), f"http://{address}")
            tmux("new-session", "-d", "-x", "150", "-y", "18", console, *options)
            try:
                shown = [show(key, wanted) for key, wanted in VIEWS.items()]
            finally:
                tmux("kill-session")
            return all(shown)
        finally:
            service.kill()


def cost(rounds: int, profile: str, should_build: bool) -> bool:
    programs = {
        it: build(it, "cost", profile) if should_build else FOLDER / f"cost-{it}"
        for it in RUNTIMES
    }
    is_no_worse = True
    for title, arguments in (("No subscriber", []), ("Console attached", ["attached"])):
        times: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index in range(rounds):
            for runtime in RUNTIMES[:: -1 if index % 2 else 1]:
                for line in run(programs[runtime], *arguments).stdout.splitlines():
                    workload, nanoseconds = line.split("\t")
                    times[workload][runtime].append(int(nanoseconds))
        print(f"\n| {title} | tokio | tokaido | Ratio |\n|---|--:|--:|--:|")
        for workload, samples in times.items():
            theirs, ours = (statistics.median(samples[it]) / 1000 for it in RUNTIMES)
            print(f"| {workload} | {theirs:.2f} µs | {ours:.2f} µs | {ours / theirs:.2f} |")
            is_no_worse &= ours <= theirs
    return is_no_worse


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=["screen", "cost"])
    parser.add_argument("--rounds", type=int, default=7, help="runs of each program for cost (7)")
    parser.add_argument("--profile", default="release", help="cargo's profile for cost (release)")
    parser.add_argument("--no-build", action="store_true", help="cost uses the last build")
    options = parser.parse_args()
    if options.command == "screen":
        return screen()
    return cost(options.rounds, options.profile, not options.no_build)


if __name__ == "__main__":
    finish(main)
