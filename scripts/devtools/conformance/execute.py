"""Runs a test file in a process of its own, on loopback only, and survives hangs and crashes."""

import json
import os
import queue
import signal
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from ..cli import Failure, run
from .build import DOC, TestFile, cargo_env, feature_flags
from .package import Package


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    IGNORED = "ignored"
    NOT_RUN = "not run"
    HUNG = "hung"
    CRASHED = "crashed"


@dataclass(frozen=True)
class Outcome:
    status: Status
    output: str = ""


_EVENTS = {"ok": Status.PASSED, "failed": Status.FAILED, "ignored": Status.IGNORED}
_EVENT_START = '{ "type": "test"'


def _on_loopback() -> list[str]:
    """The words that run a command in a new network namespace."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    return ["unshare", "--net", *as_root, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def check_isolation() -> None:
    try:
        run(*_on_loopback(), "true")
    except Failure as failure:
        raise Failure(
            f"outside tests run in a network namespace, which takes Linux, `unshare` and `ip`: "
            f"{failure}"
        ) from failure


def run_doctests(package: Package, env: Mapping[str, str], limit: float) -> dict[str, Outcome]:
    """The outcome of each doctest that ends within `limit` seconds for all."""
    harness = ["--", "-Zunstable-options", "--format=json"]
    command = ["cargo", "test", "--offline", "--doc", *feature_flags(package), *harness]
    variables = {**env, **cargo_env(package), "RUSTC_BOOTSTRAP": "1"}
    words = [*_on_loopback(), "timeout", f"{limit:g}", *command]
    done = run(*words, cwd=package.folder, env=variables, check=False)
    events = [json.loads(it) for it in done.stdout.splitlines() if it.startswith(_EVENT_START)]
    if not events:
        raise Failure(f"the doctests of {package.suite.name} do not run:\n{done.stderr}")
    # A test's last event stands. If that is its start, it has hung.
    return {
        f"{DOC}::{it['name']}": Outcome(_EVENTS.get(it["event"], Status.HUNG), it.get("stdout", ""))
        for it in events
    }


@dataclass(frozen=True)
class Executor:
    folder: Path
    env: Mapping[str, str]
    #: The seconds that may pass without any test starting or ending.
    limit: float

    def list_tests(self, file: TestFile) -> list[str]:
        lines = run(file.binary, "--list", "--format=terse", cwd=self.folder).stdout.splitlines()
        return [
            line.removeprefix(file.prefix).removesuffix(": test")
            for line in lines
            if line.startswith(file.prefix) and line.endswith(": test")
        ]

    def run_tests(self, file: TestFile, tests: list[str]) -> dict[str, Outcome]:
        """An outcome for each of `tests`, in as many processes as that takes."""
        outcomes: dict[str, Outcome] = {}
        while left := [test for test in tests if test not in outcomes]:
            finished, cut_off, ending = self._run_process(file, left)
            outcomes |= finished
            if ending is None:
                continue
            if not cut_off:
                # No one test is to blame: the process failed to start, or to exit.
                outcomes |= dict.fromkeys(left, ending)
            elif ending.status is Status.HUNG or len(cut_off) == 1:
                outcomes |= dict.fromkeys(cut_off, ending)
            else:
                # Find the test that crashes. If none does alone, the crash still counts.
                alone = {test: self.run_tests(file, [test])[test] for test in cut_off}
                found = any(each.status is Status.CRASHED for each in alone.values())
                outcomes |= alone if found else dict.fromkeys(cut_off, ending)
        return outcomes

    def _run_process(
        self, file: TestFile, tests: list[str]
    ) -> tuple[dict[str, Outcome], set[str], Outcome | None]:
        """The tests that ended, those that were cut off, and what cut the process short."""
        names = [file.prefix + test for test in tests]
        process = subprocess.Popen(
            [
                *_on_loopback(),
                file.binary,
                "-Zunstable-options",
                "--format=json",
                "--exact",
                *names,
            ],
            cwd=self.folder,
            env={
                **os.environ,
                **self.env,
                "RUST_BACKTRACE": "0",  # They bury the message, and slow tests with deadlines.
                "CARGO_MANIFEST_DIR": str(self.folder),
                "RUSTC_BOOTSTRAP": "1",  # for the harness's JSON events
            },
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
        )
        events: queue.SimpleQueue[dict[str, str] | None] = queue.SimpleQueue()
        chatter: list[str] = []
        threading.Thread(target=_read, args=(process, events, chatter), daemon=True).start()
        threading.Thread(target=_reap, args=(process,), daemon=True).start()

        finished: dict[str, Outcome] = {}
        running: set[str] = set()
        try:
            while event := events.get(timeout=self.limit):
                test = event["name"].removeprefix(file.prefix)
                if event["event"] == "started":
                    running.add(test)
                elif status := _EVENTS.get(event["event"]):
                    running.discard(test)
                    output = event.get("stdout", "") + event.get("message", "")
                    finished[test] = Outcome(status, output)
            code = process.wait(self.limit)
        except (queue.Empty, subprocess.TimeoutExpired):
            said = f"no progress in {self.limit:g} s\n" + "".join(chatter[-200:])
            return finished, running, Outcome(Status.HUNG, said)
        finally:
            if process.returncode is None:
                _kill_group(process)

        failed = any(each.status is Status.FAILED for each in finished.values())
        if len(finished) == len(tests) and code == (101 if failed else 0):
            return finished, running, None
        return finished, running, Outcome(Status.CRASHED, f"exit {code}\n" + "".join(chatter[-20:]))


def _read(process: subprocess.Popen[str], events: queue.SimpleQueue, chatter: list[str]) -> None:
    """Sorts the harness's events from whatever else the tests and their children print."""
    with process.stdout as lines:
        for line in lines:
            try:
                events.put(json.JSONDecoder().raw_decode(line, line.index(_EVENT_START))[0])
            except ValueError:
                chatter.append(line)
    events.put(None)


def _reap(process: subprocess.Popen[str]) -> None:
    """Ends the children that a test leaves behind, which would keep the pipe open."""
    process.wait()
    _kill_group(process)


def _kill_group(process: subprocess.Popen[str]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
